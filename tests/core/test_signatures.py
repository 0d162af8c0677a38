import pytest

from transparse import InputError
from transparse.core.signatures import compute_file_digest, compute_signature

# The SHA-256 test vector of FIPS 180.
ABC_DIGEST = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_signature_is_sha256_of_serialized_value():
    assert compute_signature("abc", serialize=str) == ABC_DIGEST
    assert compute_signature({"a": (1, None)}) == compute_signature(
        '{"a": [1, null]}', serialize=str
    )


def test_file_digest(write_file, tmp_path):
    assert compute_file_digest(write_file("abc")) == ABC_DIGEST
    with pytest.raises(InputError, match="absent: can't read"):
        compute_file_digest(tmp_path / "absent")
