# A page whose data is a JavaScript object and a table of labels and values.
#   fyke extract examples/rules/product.yaml examples/rules/site/lamp.html --explain
name: product
params:
  base: http://127.0.0.1:8000
start:
  - "{base}/lamp.html"
rules:
  - fields:
      state: {steps: "js window.PRODUCT", hidden: true}
      facts: {steps: ["css table.facts", pairs], hidden: true}
      name: field state.name
      in_stock: {steps: "field state.inStock", type: bool}
      variants:
        each: field state.variants
        fields: {colour: jpath colour, price: {steps: jpath price, type: float}}
      material: field facts.Material
      grams: {steps: ["field facts.Weight", "ex / g/ -e"], type: int}
