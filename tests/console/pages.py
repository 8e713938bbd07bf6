"""Pages and jobs that the console's tests share."""

from html import escape

BOOKS = [("Attic", 51.77), ("Velvet", 53.74), ("Soumission", 50.1), ("Sharp Objects", 47.82)]


def book_list(books=BOOKS, card="book", price="price"):
    cards = "".join(
        f'<article class="{card}"><h3><a href="/b/{number}">{escape(title)}</a></h3>'
        f'<p class="{price}">£{amount:.2f}</p></article>'
        for number, (title, amount) in enumerate(books)
    )
    return f"<!doctype html><title>Books</title><h1>All books</h1><main>{cards}</main>"


def book_job(url, extra=""):
    return f"""\
# Every book on the list.
start: ["{url}/"]
limits: {{rate: 0}}
{extra}
rules:
  - each: css article.book  # one a book
    fields:
      title: css h3:text
      price: {{steps: ["css .price:text", 'reg /[\\d.]+/'], type: float}}
"""


def hostile_page(beacon):
    """Tries every way to run script, which sets `top.ran`, and to request something of `beacon`."""
    run = "top.ran=1"
    return f"""<!doctype html><html><head>
<title>&lt;/title&gt;<script>{run}</script><img src=x onerror="{run}"></title><script>{run}</script>
<base href="{beacon}/base/"><meta http-equiv="refresh" content="0;url={beacon}/refresh">
<link rel="stylesheet" href="{beacon}/css"><link rel="preconnect" href="{beacon}">
<link rel="prefetch" href="{beacon}/prefetch"><script src="{beacon}/js"></script>
<style>@import "{beacon}/import"; @font-face {{font-family: f; src: url({beacon}/font)}}
h1 {{background: url({beacon}/background); font-family: f}}</style></head>
<body onload="{run}" background="{beacon}/body">
<h1 onclick="{run}">&lt;script&gt;{run}&lt;/script&gt;"&gt;&lt;img src=x onerror={run}&gt;</h1>
<a class="script" href="javascript:{run}">script link</a>
<a class="away" href="{beacon}/away" target="_top" ping="{beacon}/ping">plain link</a>
<p style="background: url({beacon}/inline)" class='"><img src={beacon}/class>'>styled</p>
<img src="{beacon}/img" srcset="{beacon}/srcset 2x" onerror="{run}" name="querySelectorAll">
<iframe src="{beacon}/frame" srcdoc="<script>{run}</script>"></iframe>
<object data="{beacon}/object"></object><video poster="{beacon}/poster" src="{beacon}/v"></video>
<form action="{beacon}/form"><input autofocus onfocus="{run}"><button>send</button></form>
<svg onload="{run}"><image href="{beacon}/svg"/></svg>
<math><mtext><table><mglyph><style><!--</style><img title="--&gt;&lt;img src={beacon}/m&gt;">
</table></mtext></math><noscript><p title="</noscript><img src={beacon}/noscript>"></noscript>
"""
