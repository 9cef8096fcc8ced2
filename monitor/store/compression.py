"""Compresses small values with Zstandard."""

import threading
from pathlib import Path

import zstandard

# Attribute names, common phrases and letter frequencies. It is part of the stored format: no other can read the rows.
VOCABULARY = zstandard.ZstdCompressionDict(Path(__file__).with_name("vocabulary.bin").read_bytes())
FRAME = zstandard.FORMAT_ZSTD1_MAGICLESS


class _Codec(threading.local):
    def __init__(self) -> None:
        parameters = zstandard.ZstdCompressionParameters(compression_level=5, format=FRAME, write_content_size=False)
        self.compressor = zstandard.ZstdCompressor(dict_data=VOCABULARY, compression_params=parameters)
        self.decompressor = zstandard.ZstdDecompressor(dict_data=VOCABULARY, format=FRAME)


_codec = _Codec()


def compress(data: bytes) -> bytes:
    return _codec.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    return _codec.decompressor.decompressobj().decompress(data)


def compress_against(data: bytes, similar: bytes) -> bytes:
    """Return how some data differs from similar data, which `decompress_against` needs too."""
    return zstandard.ZstdCompressor(dict_data=_as_dictionary(similar)).compress(data)


def decompress_against(difference: bytes, similar: bytes) -> bytes:
    """Return the data that `compress_against` was given."""
    return zstandard.ZstdDecompressor(dict_data=_as_dictionary(similar)).decompress(difference)


def _as_dictionary(data: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(data, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
