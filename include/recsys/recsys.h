/** @file
 *  The whole public API, except the SuiteSparse adapters in recsys/suitesparse.h. */
#ifndef RECSYS_RECSYS_H
#define RECSYS_RECSYS_H

#include <recsys/als.h>
#include <recsys/arrow.h>
#include <recsys/blend.h>
#include <recsys/catalogue.h>
#include <recsys/core.h>
#include <recsys/evaluate.h>
#include <recsys/lists.h>
#include <recsys/mf.h>
#include <recsys/model.h>
#include <recsys/options.h>
#include <recsys/predict.h>
#include <recsys/query.h>
#include <recsys/shards.h>
#include <recsys/slim.h>
#include <recsys/split.h>
#include <recsys/store.h>
#include <recsys/tune.h>
#include <recsys/urm.h>

#endif
