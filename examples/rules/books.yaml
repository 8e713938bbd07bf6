# List and detail pages, with each list's category carried down to its books.
#   python -m http.server -b 127.0.0.1 -d examples/rules/site &
#   fyke run examples/rules/books.yaml
name: books
params:
  base: http://127.0.0.1:8000
start:
  - "{base}/index.html"
rules:
  - follow: css nav a:[href]
  - match: "*/category-*"
    next: css a.next:[href]
    follow: {steps: "css h3 a:[href]", rule: book, carry: {category: "css h1:text"}}
  - name: book
    key: upc
    fields:
      category: var category
      title: {steps: "css h1:text", required: true}
      upc: [pairs, jpath UPC]
      price: {steps: "css .price:text", type: price}
      rating: {steps: ["css .stars:[class]", "regS / / 1"], map: {One: 1, Two: 2, Three: 3}}
      author:
        from: css a.author:[href]
        fields:
          name: css h1:text
          founded: {steps: "css time:text", type: datetime}
