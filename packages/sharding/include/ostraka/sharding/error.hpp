#pragma once

#include <stdexcept>

namespace ostraka {

/// The base of every error that Ostraka throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Text that is not valid notation.
class ParseError : public Error {
 public:
  using Error::Error;
};

/// Shapes, meshes, placements or element types that do not fit together.
class ShardingError : public Error {
 public:
  using Error::Error;
};

/// An exchange that failed or timed out.
class CommError : public Error {
 public:
  using Error::Error;
};

/// A file that is missing, damaged or cannot be written.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A move that an operation would have made by itself where that is forbidden.
class ImplicitRedistribution : public Error {
 public:
  using Error::Error;
};

}  // namespace ostraka
