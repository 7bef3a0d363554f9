// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"encoding/hex"
	"fmt"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pprofile"
)

// What is written: a profile with every index replaced by what it stands for.

type profile struct {
	ID         string   `json:"id"`
	Time       uint64   `json:"time"`
	Duration   uint64   `json:"duration"`
	Type       string   `json:"type"`
	PeriodType string   `json:"period_type"`
	Period     int64    `json:"period"`
	Resource   object   `json:"resource"`
	Scope      string   `json:"scope"`
	Attributes object   `json:"attributes"`
	Samples    []sample `json:"samples"`
}

type sample struct {
	Values     []int64  `json:"values"`
	Times      []uint64 `json:"times,omitempty"`
	Attributes object   `json:"attributes"`
	Stack      []frame  `json:"stack"`
}

type mapping struct {
	File    string `json:"mapping"`
	BuildID string `json:"build_id"`
}

type frame struct {
	mapping
	Address    uint64 `json:"address"`
	Attributes object `json:"attributes"`
	Lines      []line `json:"lines"`
}

type function struct {
	Name string `json:"function"`
	File string `json:"file"`
}

type line struct {
	function
	Line int64 `json:"line"`
}

type attribute struct {
	key   string
	value any
}

// A decoder holds the tables of a request's dictionary, and the first fault that it has met.
type decoder struct {
	strings    []string
	attributes []attribute
	mappings   []mapping
	functions  []function
	frames     []frame
	stacks     [][]frame
	links      []pprofile.Link
	fault      error
}

func (d *decoder) fail(format string, arguments ...any) {
	if d.fault == nil {
		d.fault = fmt.Errorf(format, arguments...)
	}
}

type list[T any] interface {
	Len() int
	At(int) T
}

// each never returns nil, which JSON would have as null.
func each[In, Out any](items list[In], convert func(In) Out) []Out {
	converted := make([]Out, items.Len())
	for i := range converted {
		converted[i] = convert(items.At(i))
	}
	return converted
}

func same[T any](item T) T { return item }

func table[In, Out any](d *decoder, name string, items list[In], isEmpty func(In) bool, convert func(In) Out) []Out {
	if items.Len() == 0 || !isEmpty(items.At(0)) {
		d.fail("the %s table lacks its empty entry 0", name)
	}
	return each(items, convert)
}

func entry[T any](d *decoder, name string, entries []T, index int32) (found T) {
	if index < 0 || int(index) >= len(entries) {
		d.fail("index %d is outside the %s table of %d entries", index, name, len(entries))
		return found
	}
	return entries[index]
}

func (d *decoder) text(s string) string {
	if !utf8.ValidString(s) {
		d.fail("%q is not valid UTF-8", s)
	}
	return s
}

func (d *decoder) stringAt(index int32) string { return entry(d, "string", d.strings, index) }

func (d *decoder) value(v pcommon.Value) any {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return d.text(v.Str())
	case pcommon.ValueTypeSlice:
		return each(v.Slice(), d.value)
	case pcommon.ValueTypeMap:
		return d.object(v.Map())
	}
	return v.AsRaw()
}

func (d *decoder) put(into object, key string, value any) {
	if _, present := into[key]; present {
		d.fail("the attribute %q is given twice", key)
	}
	into[key] = value
}

func (d *decoder) object(m pcommon.Map) object {
	decoded := object{}
	for key, value := range m.All() {
		d.put(decoded, d.text(key), d.value(value))
	}
	return decoded
}

func (d *decoder) attributesAt(indices pcommon.Int32Slice) object {
	decoded := object{}
	for _, index := range indices.All() {
		found := entry(d, "attribute", d.attributes, index)
		d.put(decoded, found.key, found.value)
	}
	return decoded
}

func (d *decoder) attribute(a pprofile.KeyValueAndUnit) attribute {
	d.stringAt(a.UnitStrindex())
	return attribute{d.stringAt(a.KeyStrindex()), d.value(a.Value())}
}

func (d *decoder) mapping(m pprofile.Mapping) mapping {
	buildID, _ := d.attributesAt(m.AttributeIndices())["process.executable.build_id.gnu"].(string)
	return mapping{d.stringAt(m.FilenameStrindex()), buildID}
}

func (d *decoder) function(f pprofile.Function) function {
	d.stringAt(f.SystemNameStrindex())
	return function{d.stringAt(f.NameStrindex()), d.stringAt(f.FilenameStrindex())}
}

func (d *decoder) line(l pprofile.Line) line {
	return line{entry(d, "function", d.functions, l.FunctionIndex()), l.Line()}
}

func (d *decoder) frame(l pprofile.Location) frame {
	return frame{
		mapping:    entry(d, "mapping", d.mappings, l.MappingIndex()),
		Address:    l.Address(),
		Attributes: d.attributesAt(l.AttributeIndices()),
		Lines:      each(l.Lines(), d.line),
	}
}

func (d *decoder) stack(s pprofile.Stack) []frame {
	return each(s.LocationIndices(), func(index int32) frame { return entry(d, "location", d.frames, index) })
}

// Each table refers only to those before it. Entries that no sample uses are checked too.
func (d *decoder) readDictionary(from pprofile.ProfilesDictionary) {
	d.strings = table(d, "string", from.StringTable(), func(s string) bool { return s == "" }, d.text)
	d.attributes = table(d, "attribute", from.AttributeTable(), pprofile.NewKeyValueAndUnit().Equal, d.attribute)
	d.mappings = table(d, "mapping", from.MappingTable(), pprofile.NewMapping().Equal, d.mapping)
	d.functions = table(d, "function", from.FunctionTable(), pprofile.NewFunction().Equal, d.function)
	d.frames = table(d, "location", from.LocationTable(), pprofile.NewLocation().Equal, d.frame)
	d.stacks = table(d, "stack", from.StackTable(), pprofile.NewStack().Equal, d.stack)
	d.links = table(d, "link", from.LinkTable(), pprofile.NewLink().Equal, same)
}

func (d *decoder) sample(s pprofile.Sample) sample {
	entry(d, "link", d.links, s.LinkIndex())
	return sample{
		Values:     each(s.Values(), same),
		Times:      each(s.TimestampsUnixNano(), same),
		Attributes: d.attributesAt(s.AttributeIndices()),
		Stack:      entry(d, "stack", d.stacks, s.StackIndex()),
	}
}

// valueType gives "type/unit", or nothing for one that is unset.
func (d *decoder) valueType(t pprofile.ValueType) string {
	if t.TypeStrindex() == 0 && t.UnitStrindex() == 0 {
		return ""
	}
	return d.stringAt(t.TypeStrindex()) + "/" + d.stringAt(t.UnitStrindex())
}

func (d *decoder) profile(resource pcommon.Resource, scope pcommon.InstrumentationScope, p pprofile.Profile) profile {
	id := p.ProfileID()
	return profile{
		ID:         hex.EncodeToString(id[:]),
		Time:       uint64(p.Time()),
		Duration:   p.DurationNano(),
		Type:       d.valueType(p.SampleType()),
		PeriodType: d.valueType(p.PeriodType()),
		Period:     p.Period(),
		Resource:   d.object(resource.Attributes()),
		Scope:      d.text(scope.Name()),
		Attributes: d.attributesAt(p.AttributeIndices()),
		Samples:    each(p.Samples(), d.sample),
	}
}

func decode(request pprofile.Profiles) ([]profile, error) {
	var d decoder
	var profiles []profile
	d.readDictionary(request.Dictionary())
	for _, ofResource := range request.ResourceProfiles().All() {
		for _, ofScope := range ofResource.ScopeProfiles().All() {
			for _, p := range ofScope.Profiles().All() {
				profiles = append(profiles, d.profile(ofResource.Resource(), ofScope.Scope(), p))
			}
		}
	}
	return profiles, d.fault
}
