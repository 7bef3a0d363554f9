// SPDX-License-Identifier: GPL-2.0-only

// An OpenTelemetry Collector for the tests, which scripts/collector builds.
//
//	collector PORT OUTFILE
//
// It receives OTLP over HTTP on 127.0.0.1, and appends a line of JSON to OUTFILE for each profile.
// The lines of a request are written before it is answered. OUTFILE is created once the port is open.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/featuregate"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/service/telemetry"
)

type object = map[string]any

// settings gives the Collector what it would otherwise read from a file of YAML.
type settings struct{ port, path string }

func (s settings) Retrieve(context.Context, string, confmap.WatcherFunc) (*confmap.Retrieved, error) {
	return confmap.NewRetrieved(object{
		"receivers": object{"otlp": object{"protocols": object{"http": object{"endpoint": "127.0.0.1:" + s.port}}}},
		"exporters": object{"lines": object{"path": s.path}},
		"service": object{"pipelines": object{
			"profiles": object{"receivers": []any{"otlp"}, "exporters": []any{"lines"}},
		}},
	})
}

func (settings) Scheme() string                 { return "settings" }
func (settings) Shutdown(context.Context) error { return nil }

func factories() (otelcol.Factories, error) {
	otlp, lines := otlpreceiver.NewFactory(), newExporterFactory()
	return otelcol.Factories{
		Receivers: map[component.Type]receiver.Factory{otlp.Type(): otlp},
		Exporters: map[component.Type]exporter.Factory{lines.Type(): lines},
		// With no options, it has no logs, metrics or traces of its own.
		Telemetry: telemetry.NewFactory(func() component.Config { return &struct{}{} }),
	}, nil
}

func run(s settings) error {
	if err := featuregate.GlobalRegistry().Set("service.profilesSupport", true); err != nil {
		return err
	}
	provider := confmap.NewProviderFactory(func(confmap.ProviderSettings) confmap.Provider { return s })
	collector, err := otelcol.NewCollector(otelcol.CollectorSettings{
		Factories: factories,
		BuildInfo: component.NewDefaultBuildInfo(),
		ConfigProviderSettings: otelcol.ConfigProviderSettings{ResolverSettings: confmap.ResolverSettings{
			URIs:              []string{"settings:"},
			ProviderFactories: []confmap.ProviderFactory{provider},
		}},
	})
	if err != nil {
		return err
	}
	go announce(collector, s.path)
	return collector.Run(context.Background())
}

// announce creates the output when the Collector is ready, for a test to wait for.
func announce(collector *otelcol.Collector, path string) {
	for collector.GetState() != otelcol.StateRunning {
		time.Sleep(5 * time.Millisecond)
	}
	exitOn(appendTo(path, nil))
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "collector:", err)
		os.Exit(1)
	}
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: collector PORT OUTFILE")
		os.Exit(2)
	}
	exitOn(run(settings{port: os.Args[1], path: os.Args[2]}))
}
