#include "unit.h"

int main(void)
{
	return run_base_tests() + run_binary_tests() + run_order_tests() + run_output_tests() + run_space_tests() > 0;
}
