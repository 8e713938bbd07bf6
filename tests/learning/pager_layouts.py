"""Pagers laid out as common software lays them out, with the addresses that it gives to pages."""

from typing import NamedTuple

LINK = '<a href="{url}">{n}</a> '


class Layout(NamedTuple):
    """In the parts, {url} and {n} are those of the page that the part is about."""

    first: str
    # {n} counts pages from 1, {z} from 0, {o} is an offset, and {d} counts down.
    later: str
    whole: str = "<div>{}</div>"
    current: str = "<b>{n}</b> "
    other: str = LINK
    back: str = ""
    on: str = ""
    # What stands for `on` on the last page, and what follows `on` on the others.
    end: str = ""
    last: str = ""

    def url(self, n, pages):
        return self.later.format(n=n, z=n - 1, o=20 * (n - 1), d=pages + 1 - n)

    def address(self, n, pages):
        return self.first if n == 1 else self.url(n, pages)

    def html(self, now, pages, numbers_the_first=False):
        def part(text, n):
            url = self.url(n, pages) if numbers_the_first else self.address(n, pages)
            return text.format(url=url.replace("&", "&amp;"), n=n, d=pages + 1 - n)

        shown = range(max(1, now - 2), min(pages, now + 2) + 1)
        parts = [part(self.back, now - 1)] * (now > 1)
        parts += [part(self.current if n == now else self.other, n) for n in shown]
        if now < pages:
            return self.whole.format(
                "".join([*parts, part(self.on, now + 1), part(self.last, pages)])
            )
        return self.whole.format("".join([*parts, part(self.end, now)]))


def _items(text):
    return f"<li>{text}</li>"


LAYOUTS = {
    "phpBB 2": Layout(
        "/viewforum.php?f=2",
        "/viewforum.php?f=2&topicdays=0&start={o}&sid=9f3a",
        "<span class=nav>Aller à la page {}</span>",
        "<b>{n}</b>, ",
        '<a href="{url}">{n}</a>, ',
        '<a href="{url}">Précédente</a>',
        '<a href="{url}">Suivante</a>',
    ),
    "phpBB 3, with icons": Layout(
        "/lamps-t17.html",
        "/lamps-t17-s{o}.html",
        "<div class=pagination>90 posts<ul>{}</ul></div>",
        "<li class=active><span>{n}</span>",
        _items(LINK),
        '<li class="arrow previous"><a href="{url}"><i class="icon fa-chevron-left"></i></a>',
        '<li class="arrow next"><a href="{url}"><i class="icon fa-chevron-right"></i></a>',
    ),
    "vBulletin 3": Layout(
        "/forumdisplay.php?f=7",
        "/forumdisplay.php?s=ab12&f=7&order=desc&page={n}",
        "<div class=pagenav><table><tr><td>Seite 1 von 6</td>{}</table></div>",
        "<td class=alt2><span><strong>{n}</strong></span>",
        '<td class=alt1><a href="{url}" title="Zeige Ergebnis 21 bis 40 von 99">{n}</a>',
        '<td><a href="{url}" title="Vorherige Seite - Ergebnis 1 bis 20 von 99">&lt;</a>',
        '<td><a href="{url}" title="Nächste Seite - Ergebnis 21 bis 40 von 99">&gt;</a>',
        last='<td><a href="{url}">Letzte <strong>»</strong></a>',
    ),
    "XenForo": Layout(
        "/threads/lamps.51/",
        "/threads/lamps.51/page-{n}",
        "<div class=PageNav><nav>{}</nav></div>",
        '<a href="{url}" class=currentPage>{n}</a>',
        back='<a href="{url}" class=text>&lt; Trước</a>',
        on='<a href="{url}" class=text>Tiếp &gt;</a>',
    ),
    "Discourse": Layout(
        "/c/help/6",
        "/c/help/6?page={z}",
        "<div role=navigation>{}</div>",
        "",
        "",
        '<a rel=prev href="{url}">← página anterior</a>',
        '<b><a rel=next href="{url}">próxima página →</a></b>',
    ),
    "SMF": Layout(
        "/index.php?board=3.0",
        "/index.php?board=3.{o}",
        "<div class=pagelinks>Páginas: {}</div>",
        "[<strong>{n}</strong>] ",
    ),
    "MyBB": Layout(
        "/thread-22.html",
        "/thread-22-page-{n}.html",
        '<div style="display: none"><div class=pagination><span class=pagination_current>5</span>'
        '<a href="/forum-11-page-6.html">6</a>'
        '<a href="/forum-11-page-6.html" class=pagination_next>Next »</a></div></div>'
        "<div class=pagination>{}</div>",
    ),
    "Invision": Layout(
        "/index.php?/topic/20-lamps/",
        "/index.php?/topic/20-lamps/page/{n}/",
        "<ul class=ipsPagination>{}</ul>",
        '<li class=ipsPagination_active><a href="{url}">{n}</a>',
        _items(LINK),
        on='<li class=ipsPagination_next><a href="{url}">Dalej</a>',
        end='<li class="ipsPagination_next ipsPagination_inactive"><a href="{url}x">Dalej</a>',
    ),
    "Discuz": Layout(
        "/forum-36-1.html",
        "/forum-36-{n}.html",
        "<div class=pg>{}</div>",
        "<strong>{n}</strong>",
        back='<a href="{url}" class=prev>&nbsp;</a>',
        on='<a href="{url}" class=nxt>下一页</a>',
    ),
    "DedeCMS": Layout(
        "/news/",
        "/news/list_4_{n}.html",
        "<ul class=pagelist>{}</ul>",
        "",
        "",
        '<li><a href="{url}">上页</a>',
        '<li><a href="{url}">下页</a>',
        last='<li><a href="{url}">末页</a>',
    ),
    "WordPress, Twenty Ten": Layout(
        "/",
        "/?paged={n}",
        current="",
        other="",
        back='<div class=nav-next><a href="{url}">Articles plus récents →</a></div>',
        on='<div class=nav-previous><a href="{url}">← Articles plus anciens</a></div>',
    ),
    "WordPress, Kubrick": Layout(
        "/blog/",
        "/blog/page/{n}/",
        current="",
        other="",
        back='<a href="{url}">Next Entries »</a>',
        on='<a href="{url}">« Previous Entries</a>',
    ),
    "WP-PageNavi": Layout(
        "/tag/tea",
        "/tag/tea/page/{n}",
        "<div class=wp-pagenavi><span class=pages>Sayfa 1 / 6</span>{}</div>",
        "<span class=current>{n}</span>",
        on='<a class=nextpostslink href="{url}">»</a>',
        last='<a class=last href="{url}">Son »</a>',
    ),
    "Blogger": Layout(
        "/",
        "/search?updated-max=2026-0{d}-01T10:07:00&max-results=7",
        "<div class=blog-pager>{}</div>",
        "",
        "",
        '<a class=blog-pager-newer-link href="{url}">Postingan Lebih Baru</a>',
        '<a class=blog-pager-older-link href="{url}">Postingan Lama</a>',
    ),
    "LiveJournal": Layout(
        "/",
        "/?skip={o}",
        current="",
        other="",
        back='<a href="{url}">Next 20</a>',
        on='<a href="{url}">Previous 20</a>',
    ),
    "Drupal": Layout(
        "/news",
        "/news?page={z}",
        "<ul class=pager>{}</ul>",
        "<li class=pager-current>{n}",
        _items('<a title="Ga naar pagina {n}" href="{url}">{n}</a>'),
        '<li class=pager-previous><a href="{url}">‹ vorige</a>',
        '<li class=pager-next><a href="{url}">volgende ›</a>',
        last='<li class=pager-last><a href="{url}">laatste »</a>',
    ),
    "Drupal, a second pager": Layout(
        "/news",
        "/news?page=0%2C{z}",
        "<ul class=pager__items>{}</ul>",
        '<li class=is-active><a href="{url}"><span class=sr-only>Current page</span>{n}</a>',
        _items('<a href="{url}"><span class=visually-hidden>Page</span> {n}</a>'),
    ),
    "Joomla": Layout(
        "/nea",
        "/nea?start={o}",
        "<div class=pagination><ul>{}</ul></div>",
        "<li><span class=pagenav>{n}</span>",
        _items(LINK),
        '<li><a href="{url}">Προηγούμενο</a>',
        '<li><a href="{url}">Επόμενο</a>',
        "<li><span>Επόμενο</span>",
        '<li><a href="{url}">Τέλος</a>',
    ),
    "TYPO3": Layout(
        "/index.php?id=9",
        "/index.php?id=9&tx_ttnews%5Bpointer%5D={z}&cHash=c{d}ffee{o}",
        current='<a class=act href="{url}">Seite {n}</a>',
        other='<a href="{url}">Seite {n}</a>',
    ),
    "MediaWiki, a category": Layout(
        "/wiki/Category:Tea",
        "/index.php?title=Category:Tea&pagefrom=Leaf{d}",
        current="",
        other="",
        back='(<a href="{url}" title="Category:Tea">previous page</a>)',
        on='(<a href="{url}" title="Category:Tea">next page</a>)',
        end="(next page)",
    ),
    "MediaWiki, all pages": Layout(
        "/wiki/Special:AllPages",
        "/index.php?title=Special:AllPages&from=Leaf+{o}",
        "<div class=mw-allpages-nav>{}</div>",
        "",
        "",
        '<a href="{url}" title="Special:AllPages">Previous page (Leaf tea)</a> | ',
        '<a href="{url}" title="Special:AllPages">Next page (Leaf tea of the high valleys)</a>',
    ),
    "MediaWiki, a history": Layout(
        "/index.php?title=Tea&action=history",
        "/index.php?title=Tea&action=history&offset=2026010{d}000000",
        current="",
        other="",
        back='<a href="{url}&dir=prev" rel=prev class=mw-prevlink>newer 50</a>',
        on='<a href="{url}" rel=next class=mw-nextlink>older 50</a>',
    ),
    "Django's admin": Layout(
        "/admin/tea/",
        "/admin/tea/?p={z}",
        "<p class=paginator>{} 120 teas</p>",
        "<span class=this-page>{n}</span> ",
    ),
    "Bootstrap": Layout(
        "/list",
        "/list?pg={n}",
        "<ul class=pagination>{}</ul>",
        '<li class=active><a href="#">{n} <span class=sr-only>(current)</span></a>',
        _items(LINK),
        '<li><a href="{url}">«</a>',
        '<li><a href="{url}">»</a>',
        '<li><a href="#">»</a>',
    ),
    "Magento": Layout(
        "/tea.html",
        "/tea.html?p={n}",
        "<div class=pages><ul>{}</ul></div>",
        '<li class="item current"><strong><span>Aktuelle Seite</span><span>{n}</span></strong>',
        _items('<a href="{url}"><span class=label>Seite</span> <span>{n}</span></a>'),
    ),
    "Shopify": Layout(
        "/collections/tea",
        "/collections/tea?page={n}",
        "<nav class=pagination><ul>{}</ul></nav>",
        "<li><a role=link aria-disabled=true aria-current=page>{n}</a>",
        _items(LINK),
        '<li><a href="{url}" class=pagination__item--next aria-label="Föregående sida"><svg/></a>',
        '<li><a href="{url}" class=pagination__item--prev aria-label="Nästa sida"><svg/></a>',
    ),
    "OpenCart": Layout(
        "/index.php?route=product/category&path=20",
        "/index.php?route=product/category&path=20&page={n}",
        on='<a href="{url}">&gt;</a>',
        last='<a href="{url}">&gt;|</a>',
    ),
    "osCommerce": Layout(
        "/tea-c-3.html",
        "/tea-c-3.html?page={n}&sort=2a",
        on='<a href="{url}" title=" Página Siguiente "><u>[Siguiente&nbsp;&gt;&gt;]</u></a>',
    ),
    "Bitrix": Layout(
        "/news/",
        "/news/?PAGEN_2={n}",
        back='<a href="{url}">Пред.</a>',
        on='<a href="{url}">След.</a>',
        last='<a href="{url}">Конец</a>',
    ),
    "Bitrix, counting down": Layout(
        "/news/",
        "/news/?PAGEN_1={d}",
        back='<a href="{url}">Пред.</a>',
        on='<a href="{url}">След.</a>',
    ),
    "numbers that count down": Layout(
        "/news/",
        "/news/page/{d}",
        current="<b>{d}</b> ",
        other='<a href="{url}">{d}</a> ',
        back='<a href="{url}">Previous</a>',
        on='<a href="{url}">Next</a>',
    ),
    "CodeIgniter": Layout(
        "/tea/index",
        "/tea/index/{o}",
        back='<a href="{url}">&lt;</a>',
        on='<a href="{url}">&gt;</a>',
        last='<a href="{url}">Last ›</a>',
    ),
    "CakePHP": Layout("/teas", "/teas/index/page:{n}", current=LINK),
    "no mark on this page's number": Layout("/tea.php?c=4", "/tea.php?c=4&s={o}", current=LINK),
    "no mark, and a bare number": Layout("/tea.html", "/tea_{n}.html", current=LINK),
    "an arrow to the last page": Layout(
        "/tea?k=a",
        "/tea?k=a&x={n}",
        "<div class=pager>{}</div>",
        last='<a class=next href="{url}">»</a>',
    ),
    "Arabic digits, right to left": Layout(
        "/akhbar",
        "/akhbar?saf={n}",
        "<div class=pager dir=rtl>{}</div>",
        back='<a href="{url}">›</a>',
        on='<a href="{url}">‹</a>',
    ),
    "Chinese numbers": Layout(
        "/a/", "/a/default_{z}.htm", current="<b>第{n}页</b>", other='<a href="{url}">第{n}页</a>'
    ),
    "pictures": Layout(
        "/list.asp?k=tea",
        "/list.asp?k=tea&gotopage={n}",
        current="",
        other="",
        back='<a href="{url}"><img src="/i/btn_prev.gif"></a>',
        on='<a href="{url}"><img src="/i/btn_next.gif"></a>',
        last='<a href="{url}"><img src="/i/btn_next_end.gif"></a>',
    ),
    "a menu of addresses": Layout(
        "/tea",
        "/tea?x={o}",
        "<select>{}</select>",
        '<option value="{url}" selected>{n}',
        '<option value="{url}">{n}',
    ),
    "a menu with a script": Layout(
        "/tea",
        "/tea?page={n}",
        """<select onchange="location.href='/tea?page='+this.value">{}</select>""",
        "<option value={n} selected>Page {n} of 6",
        "<option value={n}>Page {n} of 6",
    ),
    "a menu in a form": Layout(
        "/tea?q=green",
        "/tea?q=green&page={n}",
        "<form><input type=hidden name=q value=green><select name=page>{}</select></form>",
        "<option selected>{n}",
        "<option>{n}",
    ),
}
