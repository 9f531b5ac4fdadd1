"""Published weights: downloaded once, verified by SHA-256, and downloaded again if corrupt."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.files import hash_file

TIMEOUT_SECONDS = 20.0


@dataclass(frozen=True)
class RemoteFile:
    file_name: str
    byte_count: int
    sha256: str

    def _has_expected_size(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.byte_count


@dataclass(frozen=True)
class MirroredFile(RemoteFile):
    """A file that is served under each of `base_urls`, and stored in the cache directory."""

    base_urls: tuple[str, ...]

    @property
    def path(self) -> Path:
        return assets.get_cache_directory() / self.file_name

    def is_cached(self) -> bool:
        """Check the size only. `fetch` checks the content."""
        return self._has_expected_size(self.path)

    def fetch(self) -> Path:
        """Return the path of the verified file, after downloading it if necessary."""
        # Hashing would slow every start, so a stamp file records the state that was verified.
        stamp_path = self.path.with_name(f"{self.file_name}.checked")
        with suppress(OSError):
            if stamp_path.read_bytes() == self._get_stamp():
                return self.path
        if not (self.is_cached() and hash_file(self.path) == self.sha256):
            self._download()
        with suppress(OSError):  # A shared cache may be read-only: each start then hashes the file.
            stamp_path.write_bytes(self._get_stamp())
        return self.path

    def _get_stamp(self) -> bytes:
        status = self.path.stat()
        return f"{self.sha256} {status.st_size} {status.st_mtime_ns}".encode()

    def _download(self) -> None:
        """Pooch writes a temporary file, and renames it only if its hash is in the registry."""
        from importlib.metadata import version

        import pooch
        import requests

        headers = {"User-Agent": f"yolo-course/{version('yolo-course')}"}
        failures = []
        for base_url in self.base_urls:
            mirror = pooch.Pooch(self.path.parent, base_url, {self.file_name: self.sha256})
            downloader = pooch.HTTPDownloader(True, 2**16, timeout=TIMEOUT_SECONDS, headers=headers)
            try:
                mirror.fetch(self.file_name, downloader=downloader)
            except requests.HTTPError as error:
                reason = str(error).partition(" for url")[0]
            except requests.RequestException as error:
                reason = f"the connection failed ({type(error).__name__})"
            except ValueError:
                reason = "wrong SHA-256: the response is another file, such as a web page"
            except OSError as error:
                raise InputError(
                    f"Cannot write {self.path}. Set YOLO_COURSE_CACHE to a writable directory "
                    f"with {self.byte_count // 10**6 + 1} MB free. ({error})"
                ) from None
            else:
                with suppress(OSError):  # Temporary files are private, but a cache may be shared.
                    self.path.chmod(0o644)
                return
            failures.append(f"{base_url}{self.file_name}: {reason}")
        corruption = f"{self.path} is corrupt (wrong SHA-256). " if self.path.exists() else ""
        raise InputError(
            f"{corruption}Could not download {self.file_name}. Get it another way and save it as "
            f"{self.path}. Tried:\n  " + "\n  ".join(failures)
        )


@dataclass(frozen=True)
class HubFile(RemoteFile):
    """A file of a Hugging Face repository at one commit, stored in the hub's own cache."""

    repository: str
    revision: str

    def is_cached(self) -> bool:
        """Check the size only. `fetch` checks the content."""
        path = self._find_cached_path()
        return path is not None and self._has_expected_size(path)

    def fetch(self) -> Path:
        """Return the path of the verified file, after downloading it if necessary."""
        import huggingface_hub as hub
        from huggingface_hub.errors import HfHubHTTPError
        from huggingface_hub.utils.tqdm import are_progress_bars_disabled
        from tqdm import tqdm

        cached_path = self._find_cached_path()
        if cached_path and hash_file(cached_path) == self.sha256:
            return cached_path
        # The default bar is a widget, which a reopened notebook shows as an error.
        text_bar: Any = partial(tqdm, disable=are_progress_bars_disabled())
        try:
            # Offline, this fails immediately. The download would retry for 23 seconds.
            with suppress(HfHubHTTPError):
                url = hub.hf_hub_url(self.repository, self.file_name, revision=self.revision)
                hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
            download_path = hub.hf_hub_download(
                self.repository,
                self.file_name,
                revision=self.revision,
                force_download=cached_path is not None,
                tqdm_class=text_bar,
            )
        except Exception as error:  # The hub propagates the errors of its HTTP library.
            corruption = f"{cached_path} is corrupt (wrong SHA-256). " if cached_path else ""
            raise InputError(
                f"{corruption}The model needs one download ({self.byte_count / 10**6:.0f} MB, "
                f"{self.repository} from huggingface.co), which failed ({type(error).__name__}). "
                "Connect to the internet and try again, or copy the directory "
                f"models--{self.repository.replace('/', '--')} from a computer that has run the "
                f"model into {hub.constants.HF_HUB_CACHE}, following its symbolic links (cp -RL)."
            ) from None
        if hash_file(Path(download_path)) != self.sha256:
            raise InputError(f"{download_path} was downloaded with the wrong SHA-256. Try again.")
        return Path(download_path)

    def _find_cached_path(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.repository, self.file_name, revision=self.revision)
        return Path(path) if isinstance(path, str) else None
