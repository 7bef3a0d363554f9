module liveperf/tests/collector

go 1.26.0

// These decide the release of every other module. scripts/collector adds those in a copy of this file.
require (
	go.opentelemetry.io/collector/otelcol v0.165.0
	go.opentelemetry.io/collector/pdata/pprofile v0.165.0
	go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
)
