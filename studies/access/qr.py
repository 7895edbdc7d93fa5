import segno
from django.utils.safestring import SafeString


def qr_svg(url: str) -> SafeString:
    """A link's QR code, as SVG that works both inside a page and as a file."""
    code = segno.make(url, error="m", micro=False)
    svg = code.svg_inline(scale=4, light="white", title="QR code", svgclass="qr", lineclass=None)
    return SafeString(
        svg.replace("<svg ", '<svg xmlns="http://www.w3.org/2000/svg" role="img" ', 1)
    )
