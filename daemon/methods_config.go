package daemon

import (
	"context"
	"errors"

	"plato/daemon/internal/config"
	"plato/daemon/internal/config/doctor"
	"plato/daemon/internal/model"
	"plato/protocol"
)

func explainConfig(r *request, params protocol.ConfigParams) (protocol.ConfigResult, error) {
	loaded, err := config.Load(r.ctx, r.setups.Sources(params))
	if err != nil {
		return protocol.ConfigResult{}, protocol.Errorf(protocol.CodeRunFailed, "%v", err)
	}
	return protocol.ConfigResult{Settings: loaded.Settings(), Warnings: loaded.Warnings}, nil
}

func checkConfig(r *request, params protocol.ConfigParams) (protocol.ConfigCheckResult, error) {
	_, err := config.Load(r.ctx, r.setups.Sources(params))
	if err == nil {
		return protocol.ConfigCheckResult{}, nil
	}
	problem := protocol.ConfigInvalid
	if errors.Is(err, config.ErrNoModel) {
		problem = protocol.ConfigNoModel
	}
	return protocol.ConfigCheckResult{Problem: problem, Message: err.Error()}, nil
}

func listModels(r *request, params protocol.ModelsParams) (protocol.ModelsResult, error) {
	if err := r.beginWait(); err != nil {
		return protocol.ModelsResult{}, err
	}
	result, err := config.ListModels(r.ctx, r.setups.Sources(params.ConfigParams), params.All)
	if err != nil {
		return result, protocol.Errorf(protocol.CodeRunFailed, "%v", err)
	}
	return result, nil
}

func runDoctor(r *request, params protocol.ConfigParams) (protocol.DoctorResult, error) {
	if err := r.beginWait(); err != nil {
		return protocol.DoctorResult{}, err
	}
	return doctor.Doctor{
		Sources: r.setups.Sources(params), Ledger: r.ledger, Sandbox: r.sites.Home().Sandbox, Servers: r.setups.Servers,
		StateDir: r.setups.StateDir, Hide: r.setups.Hide, StorageWarnings: r.warnings, Actor: r.actor,
		Prompt: func(ctx context.Context) (string, []model.Tool, error) { return r.setups.FirstPrompt(ctx, params) },
	}.Run(r.ctx)
}
