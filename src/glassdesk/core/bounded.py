"""A size limit on replies that a library reads for us."""

from collections.abc import AsyncIterator

import httpx2

UNCOMPRESSED = {"Accept-Encoding": "identity"}  # the limit counts bytes as they arrive


class TooLong(httpx2.ReadError):
    pass


def bound(response: httpx2.Response, most_bytes: int) -> None:
    """Call it from a response hook, before the body is read."""
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Bounded(response.stream, most_bytes)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, most_bytes: int) -> None:
        self._stream, self._most_bytes = stream, most_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > self._most_bytes:
                raise TooLong(f"the reply is over {self._most_bytes:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
