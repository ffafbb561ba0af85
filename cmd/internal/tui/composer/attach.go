package composer

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"plato/cmd/internal/mention"
)

// maxPathBytes bounds the search for the end of a path.
const maxPathBytes = 1024

var (
	// An @ after an ASCII letter is an address's.
	mentionStart = regexp.MustCompile(`\B[@＠]`)
	pathStart    = regexp.MustCompile(`\bfile://|\b[A-Za-z]:[\\/]|\B~?/`)
	imageEnd     = regexp.MustCompile(`(?i)\.(?:png|jpe?g|gif|webp)`)
	onlyPaths    = regexp.MustCompile(`(?s)^['"]?(?:` + pathStart.String() + `).*` + imageEnd.String() + `['"]?\s*$`)
	escaped      = regexp.MustCompile(`\\(.)`)

	// In these scripts the next word, or a particle, follows a name with no space between.
	unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}
)

// Mentioned returns the workspace's files that the input names with an @. What a label stands for names none.
func (c *Composer) Mentioned(root string) (files []string) {
	text := c.area.Value()
	for _, at := range mentionStart.FindAllStringIndex(text, -1) {
		if file := mentioned(root, text[at[1]:]); file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// mentioned returns the longest name of a file that text begins with.
func mentioned(root, text string) string {
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		if file, _, closed := strings.Cut(quoted, `"`); closed && mention.IsFile(root, file) {
			return file
		}
	}
	text = text[:min(len(text), maxPathBytes)]
	if space := strings.IndexFunc(text, unicode.IsSpace); space >= 0 {
		text = text[:space]
	}
	for end := len(text); end > 0; end-- {
		if file := text[:end]; !continuesName(text[end:]) && utf8.ValidString(file) && mention.IsFile(root, file) {
			return file
		}
	}
	return ""
}

// continuesName tells "ne" and ".bak", after "a.go", from "." and "的".
func continuesName(rest string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, "./-_"))
	return unicode.In(next, unicode.Letter, unicode.Digit) && !unicode.In(next, unspaced...)
}

// Images returns the images whose paths are in the input, as a terminal or a file manager writes them.
// A relative path counts only if it was pasted alone, and a long paste only if it is a list of paths.
func (c *Composer) Images(root string) (files []string) {
	text := c.area.Value()
	for pair := range slices.Chunk(c.pastes, 2) {
		if strings.Contains(text, pair[0]) && onlyPaths.MatchString(pair[1]) {
			text += "\n" + pair[1]
		}
	}
	add := func(written string) bool {
		file := locate(root, written)
		if file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
		return file != ""
	}
	for _, pasted := range c.pastedImages {
		if strings.Contains(text, pasted) {
			add(pasted)
		}
	}
	done := 0
	for _, start := range pathStart.FindAllStringIndex(text, -1) {
		rest, _, _ := strings.Cut(text[start[0]:min(start[0]+maxPathBytes, len(text))], "\n")
		for _, end := range imageEnd.FindAllStringIndex(rest, -1) {
			if start[0] >= done && !continuesName(rest[end[1]:]) && add(rest[:end[1]]) {
				done = start[0] + end[1]
			}
		}
	}
	return files
}

// notePasted keeps a paste that may be an image's path, so that [Composer.Images] need not find where it begins.
func (c *Composer) notePasted(text string) {
	if text = strings.Trim(text, " \n'\""); text != "" && imageEnd.FindString(filepath.Ext(text)) != "" {
		c.pastedImages = append(c.pastedImages, text)
	}
}

// locate returns the file that a path stands for, with or without its escapes, or "".
func locate(root, written string) string {
	if address, err := url.Parse(written); err == nil && address.Scheme == "file" {
		if written = address.Path; filepath.VolumeName(strings.TrimPrefix(written, "/")) != "" {
			written = written[1:]
		}
	}
	if rest, ok := strings.CutPrefix(written, "~/"); ok {
		home, _ := os.UserHomeDir() // without one there is no such file
		written = home + "/" + rest
	}
	for _, file := range []string{written, escaped.ReplaceAllString(written, "$1"), strings.ReplaceAll(written, `'\''`, "'")} {
		if !filepath.IsAbs(file) {
			file = filepath.Join(root, file)
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return ""
}
