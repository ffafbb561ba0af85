package machine

import (
	"maps"
	"slices"

	"plato/protocol"
)

// Seen is the files whose content the model has known, oldest first. It only grows at its end, so a copy stays as it was.
type Seen []protocol.SeenFile

// Hash names a file's content as the model last knew it. It is "" for a file that it never read or wrote.
func (s Seen) Hash(path string) string {
	for _, file := range slices.Backward(s) {
		if file.Path == path {
			return file.Hash
		}
	}
	return ""
}

func (s *Seen) apply(body protocol.Body) {
	switch e := body.(type) {
	case *protocol.ToolFinished:
		*s = append(*s, e.Seen...)
	case *protocol.RunUndone: // the model is told of it, and knows what it had done
		if e.Landing {
			return
		}
		known := map[string]string{}
		for _, file := range *s {
			known[file.Path] = file.Hash
		}
		for _, change := range e.Changes {
			if change.Before != nil && change.After != nil && change.Before.Hash != "" && known[change.Path] == change.Before.Hash {
				*s = append(*s, protocol.SeenFile{Path: change.Path, Hash: change.After.Hash})
			}
		}
	}
}

// Authored has the hashes of the secret files that the model wrote itself, by their paths. It is replaced, and never changed.
type Authored map[string]string

// With gives those of both. The others are the newer.
func (a Authored) With(others Authored) Authored {
	if len(a) == 0 {
		return others
	}
	both := maps.Clone(a)
	maps.Copy(both, others)
	return both
}

func (a *Authored) apply(body protocol.Body) {
	if e, ok := body.(*protocol.ToolFinished); ok && len(e.Authored) > 0 {
		written := Authored{}
		for _, file := range e.Authored {
			written[file.Path] = file.Hash
		}
		*a = a.With(written)
	}
}
