//go:build linux

package main

import (
	"debug/elf"

	"golang.org/x/sys/unix"
)

// unmapStartupPages lets go of the code and constants that initialising packages has touched, of which a worker
// needs only a part again. They stay in the page cache, so getting one back costs no read. A failure costs only memory.
func unmapStartupPages() {
	program, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer program.Close()
	for _, segment := range program.Progs {
		// Only such a segment is sure to be at its address and equal to the file.
		if program.Type == elf.ET_EXEC && segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Filesz), unix.MADV_DONTNEED)
		}
	}
}
