"""Wire bytes, made without protobuf."""


def delimited(number, data):
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def nested_maps(count, innermost=b""):
    """An AttrValue: `func { attr { key: "k" value {` that many times, around the bytes."""
    data = innermost
    for _ in range(count):
        data = delimited(10, delimited(2, delimited(1, b"k") + delimited(2, data)))
    return data


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
