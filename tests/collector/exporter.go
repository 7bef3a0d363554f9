// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/xexporter"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type exporterConfig struct {
	Path string `mapstructure:"path"`
}

type linesExporter struct {
	component.StartFunc
	component.ShutdownFunc
	path string
}

func newExporterFactory() exporter.Factory {
	create := func(_ context.Context, _ exporter.Settings, config component.Config) (xexporter.Profiles, error) {
		return &linesExporter{path: config.(*exporterConfig).Path}, nil
	}
	return xexporter.NewFactory(component.MustNewType("lines"), func() component.Config { return &exporterConfig{} },
		xexporter.WithProfiles(create, component.StabilityLevelDevelopment))
}

func (*linesExporter) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeProfiles writes all of a request or none of it.
func (e *linesExporter) ConsumeProfiles(_ context.Context, request pprofile.Profiles) error {
	lines, err := asLines(request)
	if err != nil {
		fmt.Fprintln(os.Stderr, "collector: rejected:", err)
		return consumererror.NewPermanent(status.Error(codes.InvalidArgument, err.Error())) // which is 400
	}
	return appendTo(e.path, lines)
}

func asLines(request pprofile.Profiles) ([]byte, error) {
	profiles, err := decode(request)
	if err != nil {
		return nil, err
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, profile := range profiles {
		if err := encoder.Encode(profile); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// appendTo opens the file each time, so a test may remove it between requests.
func appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
