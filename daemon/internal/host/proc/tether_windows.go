package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killedCode is what a shell reports after SIGKILL.
const killedCode = 137

// resumeProcess needs no handle to the first thread, which os/exec does not keep.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// tree is a job object: a process and all that it starts, none of which can leave.
type tree struct{ kill func() }

// terminate does nothing, since Windows has no way to ask. The grace still lets a program see its input end.
func (tree) terminate() {}

// lingers is false, since nobody was asked to clean up.
func (tree) lingers() bool { return false }

func (tree) sweep()     {}
func (t tree) release() { t.kill() }

// startTethered starts cmd in a job that the kernel ends when this process dies.
// It is suspended until it is in the job, so that it has no child before then.
func (c Command) startTethered(cmd *exec.Cmd) (tree, error) {
	if c.Confine != nil {
		return tree{}, errors.ErrUnsupported
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
	if isBatchFile(cmd.Path) {
		if err := runThroughInterpreter(cmd); err != nil {
			return tree{}, err
		}
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return tree{}, err
	}
	t := tree{sync.OnceFunc(func() {
		_ = windows.TerminateJobObject(job, killedCode) // closing kills too, but with the code 0
		_ = windows.CloseHandle(job)
	})}
	if err := cmd.Start(); err != nil {
		t.kill()
		return tree{}, err
	}
	var joinErr error
	err = cmd.Process.WithHandle(func(process uintptr) { joinErr = join(job, windows.Handle(process)) })
	if err := errors.Join(err, joinErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it was killed
		t.kill()
		return tree{}, fmt.Errorf("put it in a job: %w", err)
	}
	return t, nil
}

func join(job, process windows.Handle) error {
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pinned runtime.Pinner // the call takes a bare address
	pinned.Pin(limits)
	defer pinned.Unpin()
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		return err
	}
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func runThroughInterpreter(cmd *exec.Cmd) error {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.SysProcAttr.CmdLine, err = batchLine(cmd.Path, cmd.Args[1:])
	// Or a script that runs "node" would find the repository's first.
	cmd.Path, cmd.Env = filepath.Join(system, "cmd.exe"), append(cmd.Env, "NoDefaultCurrentDirectoryInExePath=1")
	return err
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

func wasKilled(state *os.ProcessState) bool { return state.ExitCode() == killedCode }

// interrupt need do nothing: whatever could hold the pipe open has ended with the job.
func interrupt(*os.File) {}

func copyOutput(output io.Writer, pipe *os.File) error {
	_, err := io.Copy(output, struct{ io.Reader }{pipe})
	return err
}
