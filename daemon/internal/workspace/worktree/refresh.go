package worktree

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"slices"

	"plato/daemon/internal/safety/guard"
)

// The layout of an index, from gitformat-index(5). An entry is a stat, a hash, flags and a name.
const (
	version2, version3 = "DIRC\x00\x00\x00\x02", "DIRC\x00\x00\x00\x03"

	headerBytes = 12
	statBytes   = 40
	modeWord    = 6
	sizeWord    = 9
	extendedBit = 0x4000
	stageBits   = 0x3000
	nameBits    = 0x0fff
)

// Git reads maxStaleBytes in a few milliseconds. To open a file costs it about as much as to read openBytes.
const maxStaleBytes, openBytes = 1 << 20, 8 << 10

// indexStat is a file's two times, device, inode, mode, owner, group and size.
type indexStat [statBytes / 4]uint32

// copyOf is what an index would say of a source in the draft.
type copyOf struct {
	stat indexStat
	blob []byte
}

// indexEntry is a tracked file. Its stat and blob are parts of the index's own bytes.
type indexEntry struct {
	name       string
	stat, blob []byte
}

func (o *origin) newHash() hash.Hash {
	if o.objectFormat == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

// noteCopy hashes a source while it is at hand. Git would read it again for each of two indexes, and hashes far more slowly.
func (m *making) noteCopy(file string, content []byte, copied *os.File) {
	if stat, known := statOf(copied); known {
		sum := m.newHash()
		fmt.Fprintf(sum, "blob %d\x00", len(content))
		sum.Write(content)
		noted := copyOf{stat, sum.Sum(nil)}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.copies[file] = noted
	}
}

// refresh finds the copies that are, byte for byte, what the draft's index says. It notes their inodes there, starts the
// store's index with them, and returns the other sources. fresh says that git will have little to read again.
func (m *making) refresh() (others []string, fresh bool, err error) {
	file := filepath.Join(m.folder.Path, ".git", "index")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return m.sources, false, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, false, err
	}
	hashBytes := m.newHash().Size()
	body := data[:max(0, len(data)-hashBytes)]
	entries, count := plainEntries(body, hashBytes)
	same, base, inBase := map[string]bool{}, append([]byte(version2), 0, 0, 0, 0), uint32(0)
	var stale int64
	for _, e := range entries {
		copied := m.copies[e.name]
		if !bytes.Equal(copied.blob, e.blob) {
			stale += openBytes + int64(binary.BigEndian.Uint32(e.stat[4*sizeWord:]))
			continue
		}
		if same[e.name] = true; !guard.Secret(e.name) {
			base, inBase = copied.appendEntry(base, e.name), inBase+1
		}
		copied.stat[modeWord] = binary.BigEndian.Uint32(e.stat[4*modeWord:]) // so that git still sees a change to the mode
		copied.stat.appendTo(e.stat[:0])
	}
	if len(same) == 0 {
		return m.sources, false, nil
	}
	binary.BigEndian.PutUint32(base[len(version2):], inBase)
	others = slices.DeleteFunc(slices.Clone(m.sources), func(name string) bool { return same[name] })
	fresh = len(entries) == count && stale <= maxStaleBytes
	return others, fresh, errors.Join(m.writeIndex(file, body), m.writeIndex(m.folder.baseIndex().file, base))
}

// plainEntries gives those with no conflict and no special flag, and counts all. It stops at what it cannot read, as in version 4.
func plainEntries(index []byte, hashBytes int) (entries []indexEntry, count int) {
	if len(index) < headerBytes || !bytes.HasPrefix(index, []byte(version2)) && !bytes.HasPrefix(index, []byte(version3)) {
		return nil, 0
	}
	count = int(binary.BigEndian.Uint32(index[len(version2):]))
	rest, last, flagsAt := index[headerBytes:], "", statBytes+hashBytes
	for i := 0; i < count && len(rest) >= flagsAt+4; i++ {
		flags, nameAt := binary.BigEndian.Uint16(rest[flagsAt:]), flagsAt+2
		if flags&extendedBit != 0 {
			nameAt += 2
		}
		name, _, _ := bytes.Cut(rest[nameAt:], []byte{0})
		if flags&(extendedBit|stageBits) == 0 && string(name) > last {
			last = string(name)
			entries = append(entries, indexEntry{last, rest[:statBytes], rest[statBytes:flagsAt]})
		}
		rest = rest[min(padded(nameAt+len(name)), len(rest)):]
	}
	return entries, count
}

// padded is an entry's length with the one to eight zeros that end it.
func padded(length int) int { return (length + 8) &^ 7 }

func (s indexStat) appendTo(index []byte) []byte {
	for _, word := range s {
		index = binary.BigEndian.AppendUint32(index, word)
	}
	return index
}

func (c copyOf) appendEntry(index []byte, name string) []byte {
	start := len(index)
	index = append(c.stat.appendTo(index), c.blob...)
	index = append(binary.BigEndian.AppendUint16(index, uint16(min(len(name), nameBits))), name...)
	return append(index, make([]byte, start+padded(len(index)-start)-len(index))...)
}

func (o *origin) writeIndex(file string, body []byte) error {
	sum := o.newHash()
	sum.Write(body)
	return errors.Join(os.RemoveAll(file), os.WriteFile(file, sum.Sum(body), 0o666)) // the copy may be read-only
}
