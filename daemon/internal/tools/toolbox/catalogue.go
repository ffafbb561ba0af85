package toolbox

import (
	"slices"
	"sync"

	"plato/daemon/internal/config"
	"plato/daemon/internal/host/network"
	"plato/daemon/internal/model/catalogue"
	"plato/daemon/internal/safety/policy"
	"plato/daemon/internal/teaching/templates"
	"plato/daemon/internal/tools"
	"plato/daemon/internal/tools/agent"
	"plato/daemon/internal/tools/checklist"
	"plato/daemon/internal/tools/files"
	"plato/daemon/internal/tools/history"
	"plato/daemon/internal/tools/shell"
	"plato/daemon/internal/tools/skill"
	"plato/daemon/internal/tools/subagent"
	"plato/daemon/internal/tools/web"
	"plato/daemon/internal/workspace/site"
	"plato/protocol"
)

// entry is a built-in tool, and whether a run has it.
type entry struct {
	tools.Tool
	present bool
}

// builtIn is the one list of Plato's own tools, in the order in which a model is told of them.
func builtIn(shared Shared, brief Brief) []entry {
	workspace, jobs := brief.Site.Files, brief.Site.Background
	asksModel := brief.Agent == ""
	learns := asksModel && brief.Commands[templates.SkillsLearn]
	return []entry{
		{files.Read(workspace), asksModel},
		{files.List(workspace), asksModel},
		{files.Find(workspace), asksModel},
		{files.Search(workspace), asksModel},
		{files.Write(workspace), asksModel},
		{files.Edit(workspace), asksModel},
		{files.ApplyPatch(workspace), asksModel && takesPatches(brief.Config)},
		{shell.Exec(jobs), asksModel || len(brief.Config.Verify.Commands) > 0},
		{shell.Job(jobs), asksModel},
		{web.Fetch(network.Of(brief.CallerEnv)), asksModel},
		{checklist.Update(), asksModel},
		{skill.Load(brief.Skills, brief.Commands), asksModel},
		{history.Read(shared.Ledger, brief.RunID), learns || asksModel && brief.PersonalInstructions},
		{skill.Save(shared.Ledger, SkillPlaces(brief.Site.Root, shared.StateDir, brief.Env)), learns},
		{subagent.Task(), asksModel && brief.MayDelegate},
		{agent.Run(agent.Job{
			Name: brief.Agent, Configured: brief.Config.Agents, Task: brief.Task, Brief: brief.AgentBrief,
			CallerEnv: brief.CallerEnv, Workspace: shared.Root, Hide: shared.Hide,
		}), !asksModel},
	}
}

func takesPatches(c config.Config) bool {
	if c.Tools.ApplyPatch != nil {
		return *c.Tools.ApplyPatch
	}
	if c.Provider.Edits != "" {
		return c.Provider.Edits == catalogue.Patch
	}
	return files.KnowsPatches(c.Provider.Model)
}

// Catalogue lists the tools that a config or an envelope may name, besides those of servers and clients. It may not be changed.
func Catalogue() []policy.Tool { return catalogued() }

var catalogued = sync.OnceValue(func() (all []policy.Tool) {
	for _, e := range builtIn(Shared{}, Brief{Site: &site.Site{}}) {
		all = append(all, e.Tool.Tool)
	}
	return slices.Clip(all)
})

// CheckAgent refuses an agent that is not configured, and warns of one that nothing holds to its envelope. Plato's own passes.
func CheckAgent(c config.Config, name string, task *protocol.TaskAssigned, mode protocol.Mode) (warnings []string, err error) {
	if name == "" || name == agent.Own {
		return nil, nil
	}
	return agent.Job{Name: name, Configured: c.Agents, Task: task}.Check(mode)
}
