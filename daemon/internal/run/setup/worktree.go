package setup

import (
	"fmt"
	"strings"

	"plato/daemon/internal/run/machine"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/workspace/site"
	"plato/protocol"
)

// covers reports whether the session's commands find its own folder at the workspace's path.
func (s Setup) covers(role machine.Role) bool {
	return role.Worktree() != nil && role.Worktree().SeenAt != "" && !s.Config.Sandbox.Off()
}

// rootAsTold is the path by which the model knows the folder that it works in.
func (r *Resolver) rootAsTold(s Setup, role machine.Role) string {
	if s.covers(role) {
		return role.Worktree().SeenAt
	}
	return role.Root(r.Root)
}

// worktreeFacts tell the model how its folder differs from the user's.
func (r *Resolver) worktreeFacts(s Setup, role machine.Role, at *site.Site) []protocol.Fact {
	if at.Folder.Base == "" {
		return nil
	}
	sentences := []string{"a worktree of the last commit, with the user's ignored files"}
	if at.Folder.Draft {
		sentences = []string{"a draft, which is your own copy of the user's files and repository. " +
			"The user reviews your changes and lands them, but for ignored files; you need not commit"}
	}
	if s.covers(role) {
		sentences = append(sentences, fmt.Sprintf("Your file tools and sandboxed commands find it at the workspace's path. It really lies at %q, "+
			"where an unsandboxed command starts; for that, and for a server's or a client's tool, the workspace's path is the user's own folder, which you must not change", at.Root))
	} else {
		sentences = append(sentences, fmt.Sprintf("The user's own folder is %q, which you must not change, and to which paths in generated files may still lead", r.Root))
	}
	var layers []string
	for _, layer := range at.Folder.Layers() {
		layers = append(layers, fmt.Sprintf("%q", layer.Path))
	}
	if layers != nil {
		sentences = append(sentences, "These are mount points, which you can change, and remove or rename with rm, mv or the project's scripts: "+tools.Clip(strings.Join(layers, ", "), 400))
	}
	return []protocol.Fact{{Name: "Your folder", Value: strings.Join(append(sentences, at.Folder.Missing()...), ". ")}}
}
