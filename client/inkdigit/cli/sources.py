"""What the command's paths stand for: files and folders here, and prefixes of object stores."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

from inkdigit.cli.exits import CommandError
from inkdigit.stores import Store, is_url, open_store
from inkdigit_engine.shell.walk import Found, expand, is_hidden, is_image, walk

_FOLDERS_CHECKED = 16
_LOOKS_AT_ONCE = 16


class Sources:
    def __init__(self, arguments: Sequence[str]) -> None:
        local = [argument for argument in arguments if not is_url(argument)]
        self._paths = expand(local) if local else []
        self.stores = tuple(map(open_store, filter(is_url, arguments)))

    def __iter__(self) -> Iterator[Found]:
        yield from walk(self._paths)
        for place, store in enumerate(self.stores):
            earlier = self.stores[:place]
            for found in _listed(len(self._paths) + place, store):
                if all(other.key_of(found.path) is None for other in earlier):
                    yield found

    def folders(self) -> tuple[str, ...]:
        """Return a few of the local folders, enough to tell whether another machine sees them."""
        real = (os.path.join(os.getcwd(), path) for path in self._paths)  # noqa: PTH109
        folders = (path if os.path.isdir(path) else os.path.dirname(path) for path in real)  # noqa: PTH120
        return tuple(islice(filter(os.path.isdir, dict.fromkeys(folders)), _FOLDERS_CHECKED))

    def may_exist(self, path: str) -> bool:
        """For a file that was not found. An object outside our prefixes can't be looked for."""
        if is_url(path):
            return all(store.key_of(path) is None for store in self.stores)
        return os.path.isfile(path)


def _listed(argument: int, store: Store) -> Iterator[Found]:
    from pyarrow import ArrowException, fs

    try:
        if store.files.get_file_info(store.key).is_file:
            yield Found(argument, store.url, store.url)
            return
        listing = store.files.get_file_info(fs.FileSelector(store.key, recursive=True))
    except FileNotFoundError:
        raise CommandError(f"{store.url}: there is no such object or prefix.") from None
    except (OSError, ArrowException) as error:
        raise CommandError(f"{store.url} can't be listed: {error}") from None
    hidden: set[str] = set()
    keys = []
    for entry in listing:
        if folder := _hidden_folder(store, entry.path):
            hidden.add(folder)
        elif entry.is_file:
            keys.append(entry.path)
    yield from (Found(argument, folder, folder, skipped=True) for folder in hidden)
    with ThreadPoolExecutor(_LOOKS_AT_ONCE) as threads:
        rest = iter(keys)
        while some := list(islice(rest, 1024)):
            for key, wanted in zip(some, threads.map(partial(_wanted, store), some), strict=True):
                yield Found(argument, store.url_of(key), store.url_of(key), not wanted)


def _hidden_folder(store: Store, key: str) -> str | None:
    *folders, _ = key.removeprefix(store.key).split("/")
    for depth, name in enumerate(folders, 1):
        if is_hidden(name):
            return f"{store.url}{'/'.join(folders[:depth])}/"
    return None


def _wanted(store: Store, key: str) -> bool:
    try:
        return is_image(key.rpartition("/")[2], lambda: store.files.open_input_file(key))
    except OSError:
        # What can't be opened may be an image, so it gets its error rather than a silent skip.
        return True
