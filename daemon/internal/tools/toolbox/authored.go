package toolbox

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/safety/guard"
	"plato/daemon/internal/tools"
	"plato/ledger"
	"plato/protocol"
)

const (
	maxSmallBytes = 64 << 10
	// maxSources bounds the files that are read to account for one that a command has written.
	maxSources = 64
)

// authored has the content of the files that are secret by name, but hold only what the model put there.
// They are not kept from it. Whoever changes one makes it a secret again.
type authored map[string]string

// stillAuthored picks, among paths with their hashes, the files that are unchanged.
func (b *Box) stillAuthored(hashes map[string]string) authored {
	if len(hashes) == 0 {
		return nil
	}
	files := authored{}
	for file, hash := range hashes {
		if text, ok := b.smallText(file); ok && ledger.BlobHash([]byte(text)) == hash {
			files[file] = text
		}
	}
	return files
}

// smallText reads a file of the workspace, if no link leads to it.
func (b *Box) smallText(file string) (text string, ok bool) {
	if !filepath.IsLocal(file) {
		return "", false
	}
	file = filepath.Join(b.brief.Site.Files.Dir(), file)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSmallBytes || disk.Resolve(file) != file {
		return "", false
	}
	text = disk.ReadSmall(file)
	return text, int64(len(text)) == info.Size() && utf8.ValidString(text)
}

// noteAuthored has a result record the secret files that its call wrote, if every word in them is one that the model had.
// That is the proof, since a person may save a real key while a command runs. The model is told of the others.
func (p *Prepared) noteAuthored(out *Outcome) {
	written := p.writtenSecrets(out)
	// Only a sandboxed command's result says which were there before. An outside agent's does not.
	if len(written) == 0 || !p.Writes && (p.plan.Profile == nil || p.plan.Confined || !p.box.sandbox().Holds) {
		return
	}
	known := p.knownWords(written)
	var hidden []string
	for _, file := range written {
		text, ok := p.box.smallText(file)
		_, wasOwn := p.authored[file]
		if !wasOwn && (!p.hides(file) || slices.Contains(p.plan.SecretFiles, file) || slices.Contains(out.Result.Masked, file)) {
			continue // it is the user's, and stays as open or as hidden as it was
		}
		edited := wasOwn && slices.ContainsFunc(p.plan.Writes, func(w tools.Write) bool { return w.File() == file && string(w.Content) == text })
		if ok && (edited || known.cover(text)) {
			out.Result.Authored = append(out.Result.Authored, protocol.SeenFile{Path: file, Hash: ledger.BlobHash([]byte(text))})
		} else if _, err := os.Lstat(filepath.Join(p.box.brief.Site.Files.Dir(), file)); err == nil {
			hidden = append(hidden, strconv.Quote(file))
		}
	}
	if hidden != nil {
		out.Result.Text = tools.WithNote(out.Result.Text, "These may now hold secrets, and are hidden from here on: "+
			tools.Clip(tools.Mask(p.box.brief.Secrets, strings.Join(hidden, ", ")), 1000)+`. A command that needs some names them in "secret_files", which asks the user.`)
	}
}

func (p *Prepared) writtenSecrets(out *Outcome) (files []string) {
	for _, write := range p.plan.Writes {
		files = append(files, write.File())
	}
	for _, event := range out.Changes.Events {
		for _, gap := range event.NotCovered {
			files = append(files, gap.Path)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !guard.Secret(file) })
}

// knownWords are those from which the model could have made some files: of its call, of its other files, and of what a command may have copied.
func (p *Prepared) knownWords(written []string) words {
	input := jsontext.Value(slices.Clone(p.input))
	_ = input.Canonicalize() // at worst a word stays escaped, and the file hidden
	known := words{}
	known.add(string(input))
	known.add(strings.NewReplacer(`\n`, " ", `\r`, " ", `\t`, " ").Replace(string(input)))
	for _, text := range p.authored {
		known.add(text)
	}
	if p.Writes || len(p.plan.SecretFiles) > 0 { // a file that such a command names may be its copy of a secret
		return known
	}
	read := 0
	for _, source := range p.mayHaveCopied(written) {
		if guard.Secret(source) || p.hides(source) || read == maxSources {
			continue
		}
		if text, ok := p.box.smallText(source); ok {
			known.add(text)
			read++
		}
	}
	return known
}

// mayHaveCopied gives the samples beside some files, and the words of the command as paths from its folder, or from the first file's.
func (p *Prepared) mayHaveCopied(written []string) (paths []string) {
	root, listed := p.box.brief.Site.Files.Dir(), map[string]bool{}
	for _, file := range written {
		if dir := path.Dir(file); !listed[dir] {
			listed[dir] = true
			beside, _ := os.ReadDir(filepath.Join(root, dir)) // it then has no sample
			for _, entry := range beside {
				if guard.Sample(entry.Name()) {
					paths = append(paths, path.Join(dir, entry.Name()))
				}
			}
		}
	}
	for word := range strings.FieldsFuncSeq(p.plan.Command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"<>;&|()`, r) }) {
		paths = append(paths, path.Clean(strings.TrimPrefix(p.box.fromRoot(word), cmp.Or(p.box.brief.Site.Folder.SeenAt, root)+"/")), path.Join(path.Dir(written[0]), word))
	}
	return slices.Compact(paths)
}

// words are what stands between the signs that a shell, sed or a file of settings parts its text with.
type words map[string]bool

func partsWords(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(`=:,;'"\/|<>(){}[]`, r)
}

func (w words) add(text string) {
	for word := range strings.FieldsFuncSeq(text, partsWords) {
		w[word] = true
	}
}

func (w words) cover(text string) bool {
	return !slices.ContainsFunc(strings.FieldsFunc(text, partsWords), func(word string) bool { return !w[word] })
}
