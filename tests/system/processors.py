"""Building and running programs for other processors."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Processor:
    setting: str
    triple: str
    emulator: str
    flags: tuple = ()

    def build(self, compile_c, source, *flags):
        for tool in f"{self.triple}-gcc", self.emulator:
            if not shutil.which(tool):
                pytest.skip(f"{tool} is not installed")
        return compile_c(source, *flags, *self.flags, cc=f"{self.triple}-gcc")

    @property
    def sysroot(self):
        return Path("/usr", self.triple)

    def run(self, *command, data=b"", libraries=""):
        env = {"ROADBLOCK_REPORT": "1", "PATH": os.environ["PATH"]}
        options = ["-L", self.sysroot, "-E", f"LD_LIBRARY_PATH={libraries}:/lib"]
        return subprocess.run([self.emulator, *options, *command], input=data, env=env, capture_output=True, timeout=60)

    def prints(self, *command, **options):
        return set(self.run(*command, **options).stdout.decode().split())


PROCESSORS = {
    "arm64": Processor("ARM64", "aarch64-linux-gnu", "qemu-aarch64"),
    "thumb": Processor("ARM32", "arm-linux-gnueabihf", "qemu-arm", ("-mthumb",)),
    "arm": Processor("ARM32", "arm-linux-gnueabihf", "qemu-arm", ("-marm",)),
    "ppc": Processor("PPC32", "powerpc-linux-gnu", "qemu-ppc"),
    "x86": Processor("X86", "i686-linux-gnu", "qemu-i386"),
    "mips": Processor("MIPS32", "mips-linux-gnu", "qemu-mips"),
    "mipsel": Processor("MIPS32", "mipsel-linux-gnu", "qemu-mipsel"),
}
