// The transport, linked against the real library. It needs no GPU to tell its version.
#include <iostream>

#include "nccl_transport.hpp"

int main() { std::cout << ostraka::detail::nccl_library().name() << '\n'; }
