#include "problems/problem_json.h"

#include <nlohmann/json.hpp>

namespace gemmsmith {

nlohmann::ordered_json problem_to_json(const Problem& p) {
  nlohmann::ordered_json json;
  json["op"] = name_of(p.op);
  json["type"] = name_of(p.type);
  json["out_type"] = name_of(p.out_type);
  json["trans_a"] = name_of(p.trans_a);
  json["trans_b"] = name_of(p.trans_b);
  if (p.op != Op::gemm) {
    json["side"] = name_of(p.side);
    json["uplo"] = name_of(p.uplo);
  }
  if (p.op == Op::trsm) json["diag"] = name_of(p.diag);
  for (const auto& [name, value] : {std::pair{"m", p.m},
                                    {"n", p.n},
                                    {"k", p.k},
                                    {"batch", p.batch},
                                    {"lda", p.lda},
                                    {"ldb", p.ldb},
                                    {"ldc", p.ldc},
                                    {"ldd", p.ldd},
                                    {"stride_a", p.stride_a},
                                    {"stride_b", p.stride_b},
                                    {"stride_c", p.stride_c},
                                    {"stride_d", p.stride_d}}) {
    json[name] = value;
  }
  json["batch_kind"] = name_of(p.batch_kind);
  json["bias"] = p.bias;
  json["beta_zero"] = p.beta_zero;
  return json;
}

}  // namespace gemmsmith
