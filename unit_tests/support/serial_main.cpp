#include "support/session.hpp"

int main(int argc, char** argv) { return ostraka::test::run_session(argc, argv); }
