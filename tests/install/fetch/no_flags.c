#if defined __OPTIMIZE__ || defined NDEBUG || defined _GNU_SOURCE || defined __STRICT_ANSI__ || \
    defined __NO_MATH_ERRNO__
#error "tpcgpu's compiler flags have reached the enclosing project"
#endif
