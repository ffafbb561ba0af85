// Package lazy does work only when it is needed, and not twice.
package lazy

import (
	"reflect"
	"regexp"
	"sync"
	"sync/atomic"
)

// Regexp compiles an expression when it is first used, which keeps that out of the daemon's start and an idle daemon's memory.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Latest remembers one result, for work that is nearly always asked for with the same input. Neither may be changed afterwards.
type Latest[Input, Result any] struct {
	last atomic.Pointer[worked[Input, Result]]
}

type worked[Input, Result any] struct {
	input  Input
	result Result
}

// Get calls work unless the input is deeply equal to the last one.
func (l *Latest[Input, Result]) Get(input Input, work func() Result) Result {
	last := l.last.Load()
	if last == nil || !reflect.DeepEqual(last.input, input) {
		last = &worked[Input, Result]{input, work()}
		l.last.Store(last)
	}
	return last.result
}
