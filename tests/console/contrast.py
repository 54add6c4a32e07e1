"""Measures the contrast of a page's text, by the colours that the browser computed."""

# A canvas lays the colours over one another, whatever their notation and opacity.
_COLOURS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  };
  const behind = (element) => {
    if (element.parentElement) behind(element.parentElement);
    return paint(getComputedStyle(element).backgroundColor);
  };
  const ownText = (element) => element.placeholder
    || [...element.childNodes].map((node) => node instanceof Text ? node.data : "").join("").trim();
  return [...document.querySelectorAll("body :not(:disabled, [aria-disabled], title)")]
    .filter((element) => ownText(element) && element.checkVisibility())
    .map((element) => {
      const style = getComputedStyle(element, element.placeholder ? "::placeholder" : null);
      const ink = element instanceof SVGElement ? style.fill : style.color;
      return [ownText(element), behind(element), paint(ink)];
    });
}"""


def faint_texts(tab):
    """Those below WCAG's 4.5 to 1, in the light or the dark scheme."""
    faint = []
    for scheme in ("dark", "light"):
        tab.emulate_media(color_scheme=scheme)
        texts = tab.evaluate(_COLOURS)
        assert texts
        for text, *colours in texts:
            darker, lighter = sorted(map(_luminance, colours))
            if (ratio := (lighter + 0.05) / (darker + 0.05)) < 4.5:
                faint.append((scheme, text[:30], round(ratio, 2)))
    return faint


def _luminance(colour):
    shares = (part / 255 for part in colour)
    red, green, blue = (
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
