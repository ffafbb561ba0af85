package repo

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"plato/ledger"
)

var (
	errDamaged  = errors.New("the copy of the repository is damaged")
	errTooLarge = errors.New("a file of over 1 GiB could not be linked from the state folder, and so has no copy")
)

// entry is a file, link or folder at one moment. The zero entry is nothing.
type entry struct {
	Mode           fs.FileMode
	Size, Modified int64
	// Unsettled says that it was seen so soon after a write that another could leave the same time.
	Unsettled bool
	// Key names the content or listing in the store. A link and a small file have Text instead, and a file that is too large has neither.
	Key, Text string
}

func (e entry) exists() bool { return e != entry{} }

func (e entry) sameContent(other entry) bool { return e.Key == other.Key && e.Text == other.Text }

// listing is a folder's entries by name. A snapshot is a listing of git folders by path.
type listing map[string]entry

// store is a folder of files that never change: contents and listings under their hashes, and links to git's objects.
type store struct {
	dir string
	// failure is the first error in reading, after which what was read counts for nothing.
	failure error
	// parsed, unless it is nil, remembers the refs of git folders by their keys.
	parsed map[string]map[string]string
}

func (s *store) path(key string) string { return filepath.Join(s.dir, key) }

func (s *store) fail(err error) {
	if s.failure == nil {
		s.failure = err
	}
}

// failed returns the failure since it was last asked.
func (s *store) failed() (err error) {
	err, s.failure = s.failure, nil
	return err
}

// put keeps content under key, or under its hash if that is empty.
func (s *store) put(key string, content io.Reader) (_ string, size int64, err error) {
	file, err := os.CreateTemp(s.dir, "new")
	if err != nil {
		return "", 0, err
	}
	if key == "" {
		hash := sha256.New()
		size, err = io.Copy(io.MultiWriter(file, hash), content)
		key = hex.EncodeToString(hash.Sum(nil))
	} else {
		size, err = io.Copy(file, content)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), s.path(key))
	}
	if err != nil {
		_ = os.Remove(file.Name()) // or the next collection does
	}
	return key, size, err
}

func (s *store) putListing(entries listing) (string, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(entries); err != nil { // gob, since names need not be UTF-8
		return "", err
	}
	key, _, err := s.put("", &encoded)
	return key, err
}

func (s *store) load(key string) (entries listing, err error) {
	encoded, err := os.ReadFile(s.path(key))
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && ledger.BlobHash(encoded) != key:
		return nil, errDamaged
	case err != nil:
		return nil, err
	}
	return entries, gob.NewDecoder(bytes.NewReader(encoded)).Decode(&entries)
}

// list returns nothing for what is no folder.
func (s *store) list(folder entry) listing {
	if !folder.Mode.IsDir() {
		return nil
	}
	entries, err := s.load(folder.Key)
	s.fail(err)
	return entries
}

// at returns the entry at a path below a folder.
func (s *store) at(e entry, path string) entry {
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			e = s.list(e)[name]
		}
	}
	return e
}

// files visits the files below a folder, but for those folders that are the same below except.
func (s *store) files(folder, except entry, prefix string, visit func(path string, file, other entry)) {
	if folder.Key == except.Key {
		return
	}
	others := s.list(except)
	for name, e := range s.list(folder) {
		if e.Mode.IsDir() {
			s.files(e, others[name], prefix+name+"/", visit)
		} else if e.Mode.IsRegular() {
			visit(prefix+name, e, others[name])
		}
	}
}

func (s *store) open(file entry) (io.ReadCloser, error) {
	switch {
	case file.Key == "" && file.Size > maxInline:
		return nil, errTooLarge
	case file.Key == "":
		return io.NopCloser(strings.NewReader(file.Text)), nil
	case !s.holdsWhole(file):
		return nil, errDamaged
	}
	return os.Open(s.path(file.Key))
}

// holdsWhole is false of a copy that a power cut has cut short.
func (s *store) holdsWhole(e entry) bool {
	if e.Key == "" {
		return true
	}
	info, err := os.Stat(s.path(e.Key))
	return err == nil && (info.Size() == e.Size && !e.Mode.IsDir() || info.Size() > 0 && e.Mode.IsDir())
}

// read returns nothing for what is no regular file.
func (s *store) read(file entry) string {
	if !file.Mode.IsRegular() {
		return ""
	}
	var text strings.Builder
	content, err := s.open(file)
	if err == nil {
		defer content.Close()
		text.Grow(int(file.Size))
		_, err = io.Copy(&text, content)
	}
	if err != nil {
		s.fail(fmt.Errorf("read what was kept: %w", err))
	}
	return text.String()
}
