"""PDF files, written by hand."""

import zlib


def pdf_of_streams(*streams):
    """A page for each compressed content stream."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(streams)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(streams)),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for stream in streams:
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Length %d/Filter/FlateDecode>>\nstream\n%b\nendstream" % (len(stream), stream),
        ]
    file, table = bytearray(b"%PDF-1.4\n"), [b"0000000000 65535 f \n"]
    for number, content in enumerate(objects, 1):
        table.append(b"%010d 00000 n \n" % len(file))
        file += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    end = b"xref\n0 %d\n%btrailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(file) + end % (len(table), b"".join(table), len(table), len(file))


def pdf_of(*pages):
    """A page for each text. A text may have no parenthesis or backslash."""
    shown = (
        b"".join(b"(%b) '\n" % line.encode("cp1252") for line in page.splitlines())
        for page in pages
    )
    return pdf_of_streams(*(zlib.compress(b"BT /F 10 Tf 12 TL 72 760 Td %b ET" % s) for s in shown))
