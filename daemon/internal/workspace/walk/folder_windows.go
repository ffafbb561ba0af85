package walk

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// Folder is an open folder inside the root. It follows no link or junction, and
// one that is put in the way meanwhile still cannot lead out.
type Folder struct{ root *os.Root }

// Open opens a folder of the root.
func Open(root *os.Root, dir string) (Folder, error) {
	inner, err := root.OpenRoot(dir)
	return Folder{inner}, err
}

// Enter opens a folder in f.
func (f Folder) Enter(name string) (Folder, error) {
	if info, err := f.root.Lstat(name); err != nil {
		return Folder{}, err
	} else if !info.IsDir() {
		return Folder{}, syscall.ENOTDIR
	}
	return Open(f.root, name)
}

// OpenFile opens a file in f for reading.
func (f Folder) OpenFile(name string) (io.ReadCloser, error) {
	if !f.isRegular(name) {
		if _, err := f.root.Lstat(name); err != nil {
			return nil, err
		}
		return nil, syscall.ELOOP
	}
	return f.root.Open(name)
}

func (f Folder) isRegular(name string) bool {
	info, err := f.root.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}

// Entries gives as many as could be read.
func (f Folder) Entries() ([]fs.DirEntry, error) { return fs.ReadDir(f.root.FS(), ".") }

// Names lists the folder, in order.
func (f Folder) Names() ([]string, error) {
	dir, err := f.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// Root is for changing one name in the folder.
func (f Folder) Root() *os.Root { return f.root }

// Close gives the handle back.
func (f Folder) Close() { f.root.Close() }
