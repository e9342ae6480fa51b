// One thread updates the clock, the step size and the other scalars, so that the host never has to.

extern "C" __global__ void run(const __grid_constant__ Arguments arguments) {
  if (is_due(arguments)) update_scalars(arguments);
}
