"""Images, audio, video, archives, fonts and executables, which no crawl wants."""

import re

EXTENSIONS = frozenset(
    """apng avif bmp eps gif heic ico jfif jp2 jpe jpeg jpg png psd svg svgz tga tif tiff webp
    aac aif aiff flac m4a mid midi mp2 mp3 oga ogg opus ra ram wav wma
    3gp asf avi flv m2ts m4v mkv mov mp4 mpeg mpg ogv qt rm swf vob webm wmv
    7z arj bz2 cab gz iso lzh rar sit tar tbz2 tgz txz xz zip zst
    eot otf ttc ttf woff woff2
    apk bin deb dll dmg exe jar msi pkg rpm""".split()  # noqa: SIM905
)

_is_media_type = re.compile(
    r"""(?:image|audio|video|font)/ | multipart/x-mixed-replace
      | application/(?:x-)?(?:font-|(?:
            zip(?:-compressed)?|gzip|g?tar|bzip2?|xz|zstd|(?:7z|rar)-compressed|vnd\.rar|iso9660-image|ogg|mp4
          | shockwave-flash|vnd\.ms-(?:fontobject|cab-compressed)|msdownload|msdos-program|msi|executable|rpm
          | java-archive|apple-diskimage|vnd\.(?:android\.package-archive|debian\.binary-package)
          | vnd\.microsoft\.portable-executable
        )\Z)""",
    re.VERBOSE,
).match
# A query that only sizes, versions or downloads the file. Any other may ask for a page about it.
_is_about_file = re.compile(
    r"(?:(?:(?:[vtwhqs]|ver|version|rev|ts|itok|width|height|size|resize|fit|crop|quality|format|auto|ssl"
    r"|download|dl|raw|_)(?:=[^&]*+)?|[\da-f.]++)(?:&|\Z))*+"
).fullmatch
_is_zipped_text = re.compile(r"\.(?:docx|xml\.gz)\Z|sitemap[^/]{0,100}\.gz\Z").search


def without_media(urls: list[str]) -> list[str]:
    return [
        url
        for url in urls
        if not (("?" in url or url.rpartition(".")[2].lower() in EXTENSIONS) and has_media_name(url))
    ]


def has_media_name(url: str) -> bool:
    path, _, query = url.lower().partition("?")
    name = path.rpartition("/")[2]
    _, dot, extension = name.rpartition(".")
    if not dot or extension not in EXTENSIONS:
        return False
    is_wiki_page = ":" in name or "%3a" in name  # as in File:Heron.jpg
    return not (is_wiki_page or _is_zipped_text(name)) and bool(_is_about_file(query))


def is_media(content_type: str, url: str) -> bool:
    if content_type == "application/octet-stream":
        return has_media_name(url)
    return bool(_is_media_type(content_type)) and not _is_zipped_text(url.lower().partition("?")[0])
