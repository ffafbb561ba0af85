package sandbox

import (
	"bytes"
	"io"
	"math"
	"os"
	"strings"
)

// table is a namespace's list of mounts, and what it said at first.
type table struct {
	file *os.File
	text []byte
}

func openTable(process string) (t table, err error) {
	if t.file, err = os.Open("/proc/" + process + "/mountinfo"); err == nil {
		t.text, err = t.read()
	}
	return t, err
}

func (t table) read() ([]byte, error) {
	text := bytes.NewBuffer(make([]byte, 0, len(t.text)+bytes.MinRead))
	_, err := text.ReadFrom(io.NewSectionReader(t.file, 0, math.MaxInt64))
	return text.Bytes(), err
}

func (t table) isUnchanged() bool {
	now, err := t.read()
	return err == nil && bytes.Equal(now, t.text)
}

var tableEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// points gives the paths at which something is mounted, and whether that still exists where it came from.
func (t table) points() map[string]bool {
	points := map[string]bool{}
	for line := range strings.Lines(string(t.text)) {
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 {
			points[tableEscapes.Replace(fields[4])] = !strings.HasSuffix(fields[3], "//deleted")
		}
	}
	return points
}
