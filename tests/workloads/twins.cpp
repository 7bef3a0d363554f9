// Functions with the same code, each of which inlines a helper of its own. Two units make a
// program.

#define TWIN(linkage, name)                                                      \
	static inline __attribute__((always_inline)) void in_##name(long rounds) \
	{                                                                        \
		volatile long sum = 0;                                           \
		for (long i = 0; i < rounds; i++)                                \
			sum = sum + i;                                           \
	}                                                                        \
	linkage __attribute__((noinline)) void name(long rounds)                 \
	{                                                                        \
		in_##name(rounds);                                               \
	}

#ifdef SECOND_UNIT
TWIN(extern, twin_of_another_unit)
#else
void twin_of_another_unit(long rounds);

TWIN(static, twin)
TWIN(static, twin_with_a_longer_name)
#ifndef ONLY_STATIC
TWIN(extern, twin_exported)
#endif

int main(int argc, char **)
{
	twin(argc);
	twin_with_a_longer_name(argc + 1);
#ifndef ONLY_STATIC
	twin_exported(argc + 2);
	twin_of_another_unit(argc + 3);
#endif
	return 0;
}
#endif
