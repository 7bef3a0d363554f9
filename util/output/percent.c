// SPDX-License-Identifier: GPL-2.0-only
#include "output/percent.h"

#include "base/saturate.h"

#define RED_PERCENT   5.0
#define GREEN_PERCENT 0.5

void percent__print(double percent, int width, bool colour, struct buf *out)
{
	double scaled = percent * 100;
	u64 hundredths = saturate_u64(scaled + 0.5);
	double excess = scaled + 0.5 - (double)hundredths;

	colour = colour && percent > GREEN_PERCENT;
	if (colour)
		buf__puts(out, percent >= RED_PERCENT ? "\033[31m" : "\033[32m");
	/* Only printf knows which way a value goes that is all but half way. */
	if (excess < 1e-6 || excess > 1 - 1e-6) {
		buf__printf(out, "%*.2f", width, percent);
	} else {
		buf__udec(out, hundredths / 100, max(width - 3, 0));
		buf__putc(out, '.');
		buf__dec0(out, hundredths % 100, 2);
	}
	buf__putc(out, '%');
	if (colour)
		buf__puts(out, "\033[m");
}
