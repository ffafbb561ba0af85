package landing

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"plato/daemon/internal/host/disk"
)

// lfsObjects is where in a git folder Git LFS keeps the content that commits only point to, each file under its SHA-256.
const lfsObjects = "lfs/objects"

// deliverLFS gives the user's repository the content of the large files that the draft has committed since a commit.
func (b *branch) deliverLFS(user git, known string) error {
	draft, err := os.OpenRoot(b.Worktree.Path)
	if err != nil {
		return err
	}
	defer draft.Close()
	stored, _ := fs.Glob(draft.FS(), ".git/"+lfsObjects+"/??/??/*") // the pattern is sound
	if len(stored) == 0 {
		return nil
	}
	common, err := user.run("rev-parse", "--git-common-dir")
	if err != nil {
		return err
	}
	repository, err := os.OpenRoot(disk.Follow(b.Repository.Root, common))
	if err != nil {
		return err
	}
	defer repository.Close()
	added, err := b.git.feed(since(b.tip, known), "rev-list", "--objects", "--no-object-names", "--stdin")
	if err != nil {
		return err
	}
	for _, file := range stored {
		oid, target := path.Base(file), strings.TrimPrefix(file, ".git/")
		info, err := draft.Lstat(file)
		if _, absent := repository.Lstat(target); absent == nil || err != nil || !info.Mode().IsRegular() {
			continue
		}
		pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, info.Size())
		id, err := b.git.feed(strings.NewReader(pointer), "hash-object", "--stdin")
		if err == nil && strings.Contains(added, id) {
			err = copyLFSObject(draft, repository, file, target)
		}
		if err != nil {
			return fmt.Errorf("copy the draft's LFS object %s: %w", oid, err)
		}
	}
	return nil
}

// copyLFSObject takes only content that fits its name, since a command wrote it.
func copyLFSObject(draft, repository *os.Root, file, target string) error {
	source, err := draft.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a job may have put a pipe there
	if err != nil {
		return err
	}
	defer source.Close()
	if err := repository.MkdirAll(path.Dir(target), 0o777); err != nil {
		return err
	}
	temp := target + "." + rand.Text()
	copied, err := repository.Create(temp)
	if err != nil {
		return err
	}
	defer func() { _ = repository.Remove(temp) }() // it has gone if all went well
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(copied, hash), source)
	if err = errors.Join(err, copied.Sync(), copied.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != path.Base(file) {
		return errors.New("its content is damaged")
	}
	return repository.Rename(temp, target)
}
