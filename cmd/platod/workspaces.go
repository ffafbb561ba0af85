package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"plato/daemon"
	"plato/protocol"
	"plato/protocol/endpoint"
)

func workspacesCommand(flags *pflag.FlagSet) action {
	wanted := flags.String("params", "{}", "the params of workspaces/list, as `JSON`")
	return func(workspace endpoint.Workspace, _ []string) error {
		var params protocol.WorkspacesParams
		if refusal := protocol.DecodeParams([]byte(*wanted), &params); refusal != nil {
			return misuse{refusal}
		}
		result, err := daemon.Survey(context.Background(), workspace, params)
		if err != nil {
			return err
		}
		return writeLine(os.Stdout, result)
	}
}
