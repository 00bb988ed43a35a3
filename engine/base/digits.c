#include "engine/base/digits.h"

/* Each adds every digit in turn to the digits that it is given. A macro cannot use itself. */
/* clang-format off */
#define ADD_ONE(...) {__VA_ARGS__, '0'}, {__VA_ARGS__, '1'}, {__VA_ARGS__, '2'}, {__VA_ARGS__, '3'}, \
    {__VA_ARGS__, '4'}, {__VA_ARGS__, '5'}, {__VA_ARGS__, '6'}, {__VA_ARGS__, '7'}, {__VA_ARGS__, '8'}, \
    {__VA_ARGS__, '9'}
#define ADD_TWO(a, b) ADD_ONE(a, b, '0'), ADD_ONE(a, b, '1'), ADD_ONE(a, b, '2'), ADD_ONE(a, b, '3'), \
    ADD_ONE(a, b, '4'), ADD_ONE(a, b, '5'), ADD_ONE(a, b, '6'), ADD_ONE(a, b, '7'), ADD_ONE(a, b, '8'), \
    ADD_ONE(a, b, '9')
#define ADD_THREE(a) ADD_TWO(a, '0'), ADD_TWO(a, '1'), ADD_TWO(a, '2'), ADD_TWO(a, '3'), ADD_TWO(a, '4'), \
    ADD_TWO(a, '5'), ADD_TWO(a, '6'), ADD_TWO(a, '7'), ADD_TWO(a, '8'), ADD_TWO(a, '9')
/* clang-format on */

const char digits_in_fours[10000][4] = {ADD_THREE('0'), ADD_THREE('1'), ADD_THREE('2'), ADD_THREE('3'),
                                        ADD_THREE('4'), ADD_THREE('5'), ADD_THREE('6'), ADD_THREE('7'),
                                        ADD_THREE('8'), ADD_THREE('9')};
