package daemon

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"plato/conformance/scripted"
)

func readsAKilobyte(t testing.TB, steps int) *fixture {
	f := serve(t, func(r *scripted.Request) scripted.Reply {
		if r.Step() < steps {
			return calls(tool("file.read", `{"path":"kb.txt"}`))
		}
		return says("done")
	})
	f.write("kb.txt", strings.Repeat(fmt.Sprintf("%063d\n", 0), 16))
	return f
}

func TestLedgerGrowsInLineWithContent(t *testing.T) {
	t.Parallel()
	f := readsAKilobyte(t, 200)
	f.askAndWait("go")
	f.client.Close()
	f.stop()
	if size := must(os.Stat(f.options.Workspace.LedgerPath())).Size(); size > 3<<19 {
		t.Errorf("200 steps of 1 KB left %d KiB", size>>10)
	}
}

// The scripted model runs in this process, so its own time is included.
func BenchmarkStepThatReadsAFile(b *testing.B) {
	const steps = 20
	f := readsAKilobyte(b, steps)
	for b.Loop() {
		f.askAndWait("go")
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*(steps+1)), "ms/step")
}

// reread asks about a finished run again and again, and does not parse the replies.
func reread(b *testing.B, steps int, method, params string) {
	f := readsAKilobyte(b, steps)
	runID, c := f.askAndWait("go").RunID, f.dialRaw()
	lines := bufio.NewReaderSize(c, 1<<20)
	for b.Loop() {
		c.request("1", method, params, runID)
		must(lines.ReadSlice('\n'))
	}
}

func BenchmarkTranscriptOf200Steps(b *testing.B) { reread(b, 200, "transcript/read", `{"run_id":%q}`) }

func BenchmarkPageOf128Events(b *testing.B) {
	reread(b, 30, "events/stream", `{"run_id":%q,"from_offset":0,"limit":128}`)
}

func BenchmarkOneTurn(b *testing.B) {
	f := serve(b, scripted.Steps(says("done")))
	for b.Loop() {
		f.askAndWait("go")
	}
}

func BenchmarkAnswerOf20000Deltas(b *testing.B) {
	f := serve(b, scripted.Steps(scripted.Reply{Deltas: slices.Repeat([]string{"word "}, 20_000)}))
	for b.Loop() {
		f.askAndWait("go")
	}
}
