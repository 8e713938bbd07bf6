# A JSON API that pages by a cursor in a POST body, with a second request for each order.
#   POST /search {"limit": 2, "after": null}  ->  {"orders": [...], "meta": {"cursor", "has_more"}}
#   GET /orders/ID                            ->  {"lines": [{"sku", "quantity"}]}
name: orders
params:
  base: http://127.0.0.1:8000
start:
  - url: "{base}/search"
    method: POST
    json: {limit: 2, after: null}
    next: {set: {json.after: "jpath meta.cursor"}, while: "jpath meta.has_more"}
rules:
  - match: "*/search"
    each: jpath orders
    key: id
    fields:
      id: jpath id
      placed: {steps: "jpath placed", type: datetime, format: unix}
      note: ["jpath note_html", "css :text"]
      lines:
        from: {url: "/orders/{id}"}
        each: jpath lines
        fields: {sku: jpath sku, quantity: jpath quantity}
