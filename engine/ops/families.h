#pragma once

#include "ops/op.h"

namespace jostle {

void addActivationOps(OpTable& table);
void addArithmeticOps(OpTable& table);
void addConvolutionOps(OpTable& table);
void addGatherOps(OpTable& table);
void addHardwareOps(OpTable& table);
void addMatMulOps(OpTable& table);
void addNormalisationOps(OpTable& table);
void addPointwiseOps(OpTable& table);
void addPoolingOps(OpTable& table);
void addRecurrentOps(OpTable& table);
void addReductionOps(OpTable& table);
void addRegionOps(OpTable& table);
void addResizeOps(OpTable& table);
void addSoftmaxOps(OpTable& table);
void addViewOps(OpTable& table);

} // namespace jostle
