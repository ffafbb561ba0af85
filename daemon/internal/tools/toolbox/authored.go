package toolbox

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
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
	var hidden []string
	for _, file := range p.writtenSecrets(out) {
		text, ok := p.box.smallText(file)
		_, wasOwn := p.authored[file]
		edited := wasOwn && slices.ContainsFunc(p.plan.Writes, func(w tools.Write) bool { return w.File() == file && string(w.Content) == text })
		if ok && (edited || hasOnlyWordsOf(text, p.sources(file))) {
			out.Result.Authored = append(out.Result.Authored, protocol.SeenFile{Path: file, Hash: ledger.BlobHash([]byte(text))})
		} else if _, err := os.Lstat(filepath.Join(p.box.brief.Site.Files.Dir(), file)); err == nil && p.plan.Profile != nil && p.box.sandbox().Holds && (wasOwn || p.hides(file)) {
			hidden = append(hidden, file)
		}
	}
	if hidden != nil {
		out.Result.Text = tools.WithNote(out.Result.Text, tools.Mask(p.box.brief.Secrets, tools.Clip(fmt.Sprintf("%q", hidden), 1000))+
			` may now hold secrets, so the sandbox hides them from later commands. One that needs some names them in "secret_files", which asks the user.`)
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

// sources are the texts from which the model could have made a file: its call, its other files, and what a command may have copied.
func (p *Prepared) sources(file string) []string {
	input := jsontext.Value(slices.Clone(p.input))
	_ = input.Canonicalize() // at worst a word stays escaped, and the file hidden
	texts := []string{string(input), strings.NewReplacer(`\n`, " ", `\r`, " ", `\t`, " ").Replace(string(input))}
	for _, text := range p.authored {
		texts = append(texts, text)
	}
	var copied []string
	beside, _ := os.ReadDir(filepath.Join(p.box.brief.Site.Files.Dir(), path.Dir(file))) // it then has no sample
	for _, entry := range beside {
		if guard.Sample(entry.Name()) {
			copied = append(copied, path.Join(path.Dir(file), entry.Name()))
		}
	}
	for word := range strings.FieldsFuncSeq(p.plan.Command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"<>;&|()`, r) }) {
		if paths, err := p.box.brief.Site.Files.Paths(p.box.fromRoot(word)); err == nil && len(copied) < maxSources {
			copied = append(copied, paths[len(paths)-1])
		}
	}
	for _, source := range copied[:min(len(copied), maxSources)] {
		if text, ok := p.box.smallText(source); ok && !guard.Secret(source) && !p.hides(source) {
			texts = append(texts, text)
		}
	}
	return texts
}

func hasOnlyWordsOf(text string, sources []string) bool {
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	unknown := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, between) {
		unknown[word] = true
	}
	for _, source := range sources {
		for word := range strings.FieldsFuncSeq(source, between) {
			delete(unknown, word)
		}
	}
	return len(unknown) == 0
}
