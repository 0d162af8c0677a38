"""Signals in small processes. tests/cli/test_process.py sends them to the commands."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

PRELUDE = """
import hashlib, os, signal, sys, time
from transparse.core.file_io import open_atomic_write
from transparse.core.termination import disable_exit_timeout, exit_on_signals

def block_in_native_code():
    '''Like a kernel, this releases the GIL and does not return for a signal.'''
    print("ready", flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

def sleep_until_signal():
    print("ready", flush=True)
    time.sleep(100)

for number in signal.SIGINT, signal.SIGHUP:  # the test runner may have inherited SIG_IGN
    signal.signal(number, signal.SIG_DFL)
"""


@contextmanager
def start_script(source):
    command = [sys.executable, "-c", PRELUDE + source]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def wait_for_exit(process):
    stdout, stderr = process.communicate(timeout=60)
    return process.returncode, stdout, stderr


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signal_during_native_code_exits_and_removes_the_partial_file(name, working_directory):
    source = "with exit_on_signals(), open_atomic_write('out'): block_in_native_code()"
    with start_script(source) as process:
        assert list(working_directory.glob(".*.partial"))
        process.send_signal(signal.Signals[name])
        assert wait_for_exit(process) == (128 + signal.Signals[name], "", "")
    assert not list(working_directory.iterdir())


def test_ignored_sighup_stays_ignored():
    source = """
signal.signal(signal.SIGHUP, signal.SIG_IGN)
with exit_on_signals():
    sleep_until_signal()
"""
    with start_script(source) as process:
        process.send_signal(signal.SIGHUP)
        process.terminate()
        assert wait_for_exit(process) == (128 + signal.SIGTERM, "", "")


def test_error_during_unwinding_keeps_the_exit_status():
    source = """
with exit_on_signals():
    try:
        sleep_until_signal()
    except KeyboardInterrupt:
        raise RuntimeError
"""
    with start_script(source) as process:
        process.terminate()
        assert wait_for_exit(process) == (128 + signal.SIGTERM, "", "")


def test_signal_delivered_to_another_thread_interrupts_a_blocking_call():
    source = """
import threading

def receive_signal():
    sys.stdin.read()
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

with exit_on_signals():
    disable_exit_timeout()
    threading.Thread(target=receive_signal).start()
    sleep_until_signal()
"""
    with start_script(source) as process:
        assert wait_for_exit(process) == (128 + signal.SIGTERM, "", "")


def test_signal_in_a_finalizer_is_not_lost():
    source = """
class Finalized:
    def __del__(self):
        sleep_until_signal()

with exit_on_signals():
    disable_exit_timeout()
    Finalized()
    time.sleep(100)
"""
    with start_script(source) as process:
        process.terminate()
        assert wait_for_exit(process) == (128 + signal.SIGTERM, "", "")


def test_saving_outlasts_the_timeout_and_a_duplicate_signal_but_not_a_later_signal():
    source = """
with exit_on_signals():
    disable_exit_timeout()
    try:
        sleep_until_signal()
    finally:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(2.5)
        block_in_native_code()
"""
    with start_script(source) as process:
        process.terminate()
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert wait_for_exit(process) == (128 + signal.SIGTERM, "", "")


def test_keyboard_interrupt_in_the_first_call_of_a_kernel_does_not_crash():
    source = """
import ctypes
import numpy as np
from transparse.core.jit import kernel

raise_signal = ctypes.CDLL(None)["raise"]
raise_signal.argtypes, raise_signal.restype = [ctypes.c_int], ctypes.c_int

def return_arrays(number):
    raise_signal(number)
    return np.empty(1), np.empty(2)

signal.signal(signal.SIGINT, signal.default_int_handler)
compiled = kernel(return_arrays)
print("ready", flush=True)
try:
    first, second = compiled(int(signal.SIGINT))
    time.sleep(1)
except KeyboardInterrupt:
    print("interrupted")
"""
    with start_script(source) as process:
        assert process.stdout.read() == "interrupted\n"
        assert process.wait(60) == 0
