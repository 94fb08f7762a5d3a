#include "runtime/matrix_product.h"

#include "runtime/onednn.h"

namespace jostle {

void addRowProducts(MatrixView<const float> first, MatrixView<const float> second, MatrixView<float> sums) {
    const auto extent = [](size_t count) { return static_cast<dnnl_dim_t>(count); };
    dnnl::error::wrap_c_api(dnnl_sgemm('N', 'T', extent(first.rows), extent(second.rows),
                                       extent(first.columns), 1, first.values, extent(first.stride),
                                       second.values, extent(second.stride), 1, sums.values,
                                       extent(sums.stride)),
                            "oneDNN could not multiply two matrices");
}

} // namespace jostle
