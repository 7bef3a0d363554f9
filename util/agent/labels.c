// SPDX-License-Identifier: GPL-2.0-only
#include "agent/labels.h"

#include "base/str.h"

static struct label *labels__find(const label_vec *labels, const char *key)
{
	vec__for_each(label, labels) {
		if (!strcmp(label->key, key))
			return label;
	}
	return NULL;
}

void labels__set(label_vec *labels, const char *key, const char *value)
{
	struct label *label = labels__find(labels, key) ?: vec__add(labels);

	*label = (struct label){ key, value };
}

const char *labels__get(const label_vec *labels, const char *key)
{
	const struct label *label = labels__find(labels, key);

	return label ? label->value : NULL;
}

int labels__parse(label_vec *labels, const char *text, struct arena *arena)
{
	struct buf value = { 0 };
	str_vec pairs = { 0 };
	int ret = 0;

	str__split(text, ",", arena, &pairs);
	vec__for_each(pair, &pairs) {
		const char *equals = strchr(*pair, '=');
		size_t key_len = strcspn(*pair, "= \t");

		if (!key_len || *pair + key_len + strspn(*pair + key_len, " \t") != equals) {
			ret = -EINVAL;
			break;
		}
		value.len = 0;
		str__unescape(equals + 1 + strspn(equals + 1, " \t"), &value);
		vec__push(labels, (struct label){ arena__strndup(arena, *pair, key_len),
						  arena__strdup(arena, buf__str(&value)) });
	}
	vec__exit(&pairs);
	buf__exit(&value);
	return ret;
}

/* Pyroscope has one word for several of OpenTelemetry's, and refuses a label that comes twice. */
static bool keys__clash(const char *a, const char *b)
{
	for (; *a && *b; a++, b++) {
		if (*a != *b && !(strchr("._-", *a) && strchr("._-", *b)))
			return false;
	}
	return *a == *b;
}

static const char *labels__usual_key(const label_vec *labels, const char *key)
{
	static const struct {
		const char *key, *word;
	} ours[] = {
		{ LABEL_HOST, "host" },		  { LABEL_SERVICE, "service" },
		{ LABEL_CONTAINER, "container" }, { LABEL_POD, "pod" },
		{ LABEL_RUNTIME, "runtime" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++) {
		if (keys__clash(key, ours[i].key) || !strcmp(key, ours[i].word))
			return ours[i].key;
	}
	vec__for_each(label, labels) {
		if (keys__clash(key, label->key))
			return label->key;
	}
	return key;
}

int labels__set_users(label_vec *labels, struct label label, const char *origin, struct error *err)
{
	size_t len = strlen(label.value);

	if (!strspn(label.key, LETTERS) || label.key[strspn(label.key, LETTERS DIGITS "._-")] ||
	    strlen(label.key) > MAX_LABEL_SIZE)
		return error__set(
			err, -EINVAL,
			"%s: '%s' is no name for a label; start with a letter, and use letters, digits, '.', '_' and '-'",
			origin, label.key);
	if (!len || len > MAX_LABEL_SIZE || !text_is_printable(label.value, len))
		return error__set(err, -EINVAL,
				  "%s: give the label %s from 1 to %d bytes of printable UTF-8",
				  origin, label.key, MAX_LABEL_SIZE);
	labels__set(labels, labels__usual_key(labels, label.key), label.value);
	if (labels->nr > MAX_USER_LABELS)
		return error__set(err, -E2BIG, "%s: servers take few labels; give at most %d",
				  origin, MAX_USER_LABELS);
	return 0;
}

void label__clean(const char *text, char clean[MAX_LABEL_SIZE + 1])
{
	struct buf printable = { 0 };
	const char *whole;
	size_t len;

	buf__add_printable(&printable, text, strnlen(text, 2 * MAX_LABEL_SIZE));
	whole = buf__str(&printable);
	len = min(printable.len, MAX_LABEL_SIZE);
	while ((whole[len] & 0xc0) == 0x80)
		len--;
	memcpy(clean, whole, len);
	clean[len] = '\0';
	buf__exit(&printable);
}
