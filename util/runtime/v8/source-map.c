// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/source-map.h"

#include <jansson.h>

#include "base/sort.h"
#include "base/str.h"
#include "runtime/v8/url.h"

/* jansson spends up to 250 bytes on a value that takes three to write. */
#define MAX_VALUES	  2000000
#define MAX_SEGMENTS	  16000000
#define MAX_SECTION_DEPTH 8
/* Each source repeats the directory and the sourceRoot. This much may come of that. */
#define PATH_BYTES_AT_LEAST ((size_t)1 << 20)
#define PATH_BYTES_PER_BYTE 16

#define VLQ_DIGIT_BITS 5
#define VLQ_CONTINUES  (1 << VLQ_DIGIT_BITS)

/* The numbers of a segment, in the order in which they are written. */
enum field {
	FIELD_COLUMN,
	FIELD_SOURCE,
	FIELD_SOURCE_LINE,
	FIELD_SOURCE_COLUMN,
	FIELD_NAME,
	NR_FIELDS
};

struct segment {
	u64 place;	/* in the generated script; see place_of() */
	u32 file, name; /* indexes of strings, or NO_ID */
	u32 line, column;
};

struct source_map {
	VEC(struct segment) segments; /* by place */
	str_vec strings;	      /* NULL where the JSON had no string */
	struct arena arena;
};

struct parser {
	struct source_map *map;
	const char *directory;
	size_t path_bytes_left;
	struct error *err;
};

/* Where a section starts in the generated script. The column counts on its first line only. */
struct offset {
	s64 line, column;
};

/* The part of the map's strings that one array has filled. */
struct string_range {
	u32 first, nr;
};

/* The state of decoding one "mappings". Each field is written as a change to its last value. */
struct decoder {
	const char *next, *end;
	struct string_range sources, names;
	struct offset offset; /* of the current line */
	s64 fields[NR_FIELDS];
};

static u64 place_of(u32 line, u32 column)
{
	return (u64)line << 32 | column;
}

static bool fits_u32(s64 value)
{
	return value >= 0 && value <= UINT32_MAX;
}

static u32 string_range__id(struct string_range range, s64 index)
{
	return index >= 0 && index < range.nr ? range.first + index : NO_ID;
}

static int base64_digit(char c)
{
	if (c >= 'A' && c <= 'Z')
		return c - 'A';
	if (c >= 'a' && c <= 'z')
		return c - 'a' + 26;
	if (c >= '0' && c <= '9')
		return c - '0' + 52;
	if (c == '+')
		return 62;
	return c == '/' ? 63 : -1;
}

/* Reads a VLQ of up to 32 bits, the lowest of which is the sign, and adds it to @field. */
static bool decoder__add_number(struct decoder *decoder, s64 *field)
{
	u64 bits = 0;

	for (unsigned int shift = 0; shift < 32; shift += VLQ_DIGIT_BITS) {
		int digit = decoder->next < decoder->end ? base64_digit(*decoder->next++) : -1;

		if (digit < 0)
			return false;
		bits |= (u64)(digit & ~VLQ_CONTINUES) << shift;
		if (!(digit & VLQ_CONTINUES)) {
			*field += bits & 1 ? -(s64)(bits >> 1) : (s64)(bits >> 1);
			return bits <= UINT32_MAX;
		}
	}
	return false;
}

static bool decoder__ends_segment(const struct decoder *decoder)
{
	return decoder->next == decoder->end || *decoder->next == ',' || *decoder->next == ';';
}

/* As the standard allows, a source or a name that does not exist spoils only its own segment. */
static bool decoder__read_segment(struct decoder *decoder, struct segment *segment)
{
	s64 *fields = decoder->fields, column;
	unsigned int nr = 0;

	while (!decoder__ends_segment(decoder)) {
		if (nr == NR_FIELDS || !decoder__add_number(decoder, &fields[nr++]))
			return false;
	}
	column = decoder->offset.column + fields[FIELD_COLUMN];
	if (fields[FIELD_COLUMN] < 0 || !fits_u32(column) || !fits_u32(decoder->offset.line))
		return false;
	*segment = (struct segment){ .place = place_of(decoder->offset.line, column),
				     .file = NO_ID,
				     .name = NO_ID,
				     .line = fields[FIELD_SOURCE_LINE],
				     .column = fields[FIELD_SOURCE_COLUMN] };
	if (nr <= FIELD_SOURCE_COLUMN)
		return nr == 1;
	if (fits_u32(fields[FIELD_SOURCE_LINE]) && fits_u32(fields[FIELD_SOURCE_COLUMN]))
		segment->file = string_range__id(decoder->sources, fields[FIELD_SOURCE]);
	if (nr > FIELD_NAME)
		segment->name = string_range__id(decoder->names, fields[FIELD_NAME]);
	return true;
}

static int parser__add_segments(struct parser *parser, struct decoder *decoder)
{
	struct source_map *map = parser->map;

	while (decoder->next < decoder->end) {
		if (*decoder->next == ';') {
			decoder->offset = (struct offset){ .line = decoder->offset.line + 1 };
			decoder->fields[FIELD_COLUMN] = 0;
			decoder->next++;
		} else if (*decoder->next == ',') {
			decoder->next++;
		} else if (map->segments.nr == MAX_SEGMENTS) {
			return error__set(parser->err, -EFBIG, "it has more than %d segments",
					  MAX_SEGMENTS);
		} else if (!decoder__read_segment(decoder, vec__add(&map->segments))) {
			return error__set(parser->err, -EINVAL,
					  "its mappings are damaged for line %" PRId64
					  " of the script",
					  decoder->offset.line + 1);
		}
	}
	return 0;
}

static void source_map__add_string(struct source_map *map, const char *string)
{
	vec__push(&map->strings, string && *string ? arena__strdup(&map->arena, string) : NULL);
}

static int parser__add_source(struct parser *parser, const char *root, const char *source)
{
	__autofree char *url = NULL, *path = NULL;
	size_t cost;

	if (!source || !*source) {
		source_map__add_string(parser->map, NULL);
		return 0;
	}
	if (url__has_scheme(source))
		root = "";
	cost = strlen(parser->directory ?: "") + strlen(root) + strlen(source);
	if (cost > parser->path_bytes_left)
		return error__set(parser->err, -EFBIG, "the paths of its sources are too long");
	parser->path_bytes_left -= cost;
	url = xasprintf("%s%s%s", root, *root && !str__ends(root, "/") ? "/" : "", source);
	path = url__to_path(url, parser->directory);
	source_map__add_string(parser->map, path ?: url);
	return 0;
}

static int parser__add_plain_map(struct parser *parser, const json_t *json, struct offset offset)
{
	const char *root = json_string_value(json_object_get(json, "sourceRoot")) ?: "";
	const json_t *mappings = json_object_get(json, "mappings");
	const json_t *sources = json_object_get(json, "sources");
	const json_t *names = json_object_get(json, "names");
	struct decoder decoder = { .offset = offset };
	struct source_map *map = parser->map;

	if (!json_is_string(mappings) || !json_is_array(sources))
		return error__set(parser->err, -EINVAL, "it lacks its mappings or its sources");
	decoder.sources = (struct string_range){ map->strings.nr, json_array_size(sources) };
	for (size_t i = 0; i < decoder.sources.nr; i++) {
		int ret = parser__add_source(parser, root,
					     json_string_value(json_array_get(sources, i)));

		if (ret)
			return ret;
	}
	decoder.names = (struct string_range){ map->strings.nr, json_array_size(names) };
	for (size_t i = 0; i < decoder.names.nr; i++)
		source_map__add_string(map, json_string_value(json_array_get(names, i)));
	decoder.next = json_string_value(mappings);
	decoder.end = decoder.next + json_string_length(mappings);
	return parser__add_segments(parser, &decoder);
}

/* Moves @offset from the start of an index map to that of its @section. */
static bool offset__enter(struct offset *offset, const json_t *section)
{
	const json_t *json = json_object_get(section, "offset");
	const json_t *line = json_object_get(json, "line");
	const json_t *column = json_object_get(json, "column");

	if (!json_is_integer(line) || !fits_u32(json_integer_value(line)) ||
	    !json_is_integer(column) || !fits_u32(json_integer_value(column)))
		return false;
	if (json_integer_value(line))
		offset->column = 0;
	offset->line += json_integer_value(line);
	offset->column += json_integer_value(column);
	return true;
}

static int parser__add_map(struct parser *parser, const json_t *json, struct offset offset,
			   unsigned int depth)
{
	const json_t *sections = json_object_get(json, "sections");
	int ret = 0;

	if (json_integer_value(json_object_get(json, "version")) != 3)
		return error__set(parser->err, -EINVAL, "%s is not a source map of version 3",
				  depth ? "one of its sections" : "it");
	if (!json_is_array(sections))
		return parser__add_plain_map(parser, json, offset);
	if (depth == MAX_SECTION_DEPTH)
		return error__set(parser->err, -EINVAL, "its sections are nested more than %d deep",
				  MAX_SECTION_DEPTH);
	for (size_t i = 0; !ret && i < json_array_size(sections); i++) {
		const json_t *section = json_array_get(sections, i);
		struct offset start = offset;

		if (!offset__enter(&start, section))
			return error__set(parser->err, -EINVAL,
					  "one of its sections has no valid offset");
		ret = parser__add_map(parser, json_object_get(section, "map"), start, depth + 1);
	}
	return ret;
}

/* Segments at one place keep their order. The vector is left with no room to spare. */
static void source_map__sort(struct source_map *map)
{
	size_t nr = map->segments.nr;
	__autofree struct keyed *order = NULL;
	struct segment *sorted;

	if (!nr)
		return;
	order = xcalloc(nr, sizeof(*order));
	for (size_t i = 0; i < nr; i++)
		order[i] = (struct keyed){ .key = map->segments.items[i].place, .value = i };
	keyed__sort(order, nr);
	sorted = xcalloc(nr, sizeof(*sorted));
	for (size_t i = 0; i < nr; i++)
		sorted[i] = map->segments.items[order[i].value];
	free(map->segments.items);
	map->segments.items = sorted;
	map->segments.cap = nr;
}

/* Returns how many values @json holds, or somewhat more, without building them. */
static size_t count_values(struct span json)
{
	bool quoted = false;
	size_t nr = 1;

	for (size_t i = 0; i < json.size; i++) {
		u8 c = json.data[i];

		if (c == '"')
			quoted = !quoted;
		else if (quoted)
			i += c == '\\';
		else
			nr += c == ',' || c == '[' || c == '{';
	}
	return nr;
}

static bool skip_prefix(struct span *json, const char *prefix)
{
	size_t len = strlen(prefix);

	if (json->size < len || memcmp(json->data, prefix, len))
		return false;
	json->data += len;
	json->size -= len;
	return true;
}

/* Skips a byte order mark, and the line that servers add to keep a map from running as a script. */
static struct span without_preamble(struct span json)
{
	skip_prefix(&json, "\xef\xbb\xbf");
	if (skip_prefix(&json, ")]}'")) {
		for (; json.size && *json.data != '\n' && *json.data != '{'; json.size--)
			json.data++;
	}
	return json;
}

static int load_json(struct span text, json_t **json, struct error *err)
{
	json_error_t error;

	if (text.size > SOURCE_MAP_MAX_SIZE)
		return error__set(err, -EFBIG, "it is larger than %d MiB", SOURCE_MAP_MAX_MIB);
	text = without_preamble(text);
	if (!text.size)
		return error__set(err, -EINVAL, "it is empty");
	if (count_values(text) > MAX_VALUES)
		return error__set(err, -EFBIG, "it has more than %d JSON values", MAX_VALUES);
	*json = json_loadb((const char *)text.data, text.size, JSON_ALLOW_NUL, &error);
	/* jansson's own message quotes the input. */
	return *json ? 0 : error__set(err, -EINVAL, "it is not valid JSON");
}

int source_map__parse(struct span json, const char *directory, struct source_map **map,
		      struct error *err)
{
	struct parser parser = { .directory = directory, .err = err };
	json_t *top;
	int ret = load_json(json, &top, err);

	*map = NULL;
	if (ret)
		return ret;
	parser.map = xcalloc(1, sizeof(*parser.map));
	parser.path_bytes_left =
		min(PATH_BYTES_AT_LEAST + PATH_BYTES_PER_BYTE * json.size, SOURCE_MAP_MAX_SIZE);
	ret = parser__add_map(&parser, top, (struct offset){ 0 }, 0);
	json_decref(top);
	if (ret) {
		source_map__delete(parser.map);
		return ret;
	}
	source_map__sort(parser.map);
	*map = parser.map;
	return 0;
}

void source_map__delete(struct source_map *map)
{
	if (!map)
		return;
	vec__exit(&map->segments);
	vec__exit(&map->strings);
	arena__exit(&map->arena);
	free(map);
}

size_t source_map__weight(const struct source_map *map)
{
	return sizeof(*map) + vec__weight(&map->segments) + vec__weight(&map->strings) +
	       map->arena.size;
}

static const char *source_map__string(const struct source_map *map, u32 id)
{
	return id == NO_ID ? NULL : map->strings.items[id];
}

static bool source_map__is_on_line(const struct source_map *map, size_t index, u32 line)
{
	return index < map->segments.nr && map->segments.items[index].place >> 32 == line;
}

bool source_map__lookup(const struct source_map *map, u32 line, u32 column,
			struct source_position *position)
{
	u64 place = place_of(line, column);
	size_t index = vec__count_at_most(&map->segments, place, place);
	const struct segment *segment;

	if (index && source_map__is_on_line(map, index - 1, line))
		index--;
	else if (!source_map__is_on_line(map, index, line))
		return false;
	segment = &map->segments.items[index];
	if (!source_map__string(map, segment->file))
		return false;
	*position = (struct source_position){
		.file = source_map__string(map, segment->file),
		.line = segment->line,
		.column = segment->column,
		.name = segment->place == place ? source_map__string(map, segment->name) : NULL,
	};
	return true;
}
