package sandbox

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// This architecture has no legacy calls.
var harmlessLegacy, skippedLegacy []uint32

func modern(r request) request { return r }
