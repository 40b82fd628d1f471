// A shop's whole job on MovieLens: fit, check against "most popular", ship, and serve under the shop's rules while the
// model is swapped. docs/shop.md walks through it.
#include "handle.hpp"

#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>
#include <memory>
#include <vector>

static void ship(const Urm &sales, const Catalogue &catalogue, const std::string &folder)
{
    const Options settings = options("model=slim recency=10 trend=1 trend_half_life=3e7"); // about a year
    check(recsys_options_set_catalogue(settings, catalogue));
    check(recsys_model_save(Model(recsys_fit, sales, settings), (folder + "/shop.model").c_str()));
    check(recsys_urm_save(sales, (folder + "/shop.histories").c_str()));
}

static Predictor open_shipped(const std::string &folder, const char *settings)
{
    const Urm histories(recsys_urm_load, (folder + "/shop.histories").c_str(), options("mmap=true"));
    return Predictor(recsys_predictor_open, (folder + "/shop.model").c_str(), histories, options(settings));
}

// Does `ours` foresee `test` better than the best sellers of `train` do, beyond chance?
static bool beats_popularity(const Predictor &ours, const Urm &train, const Urm &test)
{
    const Predictor popular(recsys_predictor_from_popularity, train, train, nullptr);
    const Evaluation result(recsys_evaluate, ours, test, nullptr, nullptr);
    const Evaluation baseline(recsys_evaluate, popular, test, nullptr, nullptr);
    double ndcg = 0, gain = 0, low = 0, high = 0;
    check(recsys_evaluation_metric(result, "ndcg@10", &ndcg));
    check(recsys_evaluation_compare(result, baseline, "ndcg@10", 0.95, &gain, &low, &high));
    std::cout << "NDCG@10 " << ndcg << " against popularity's " << ndcg - gain << ", a gain of " << low << " to "
              << high << '\n';
    return low > 0;
}

// One model, with all that depends on its indices. It never changes, so workers share it.
struct Shop {
    Query rules;
    std::map<std::string, Filter> shelves;

    Shop(const Predictor &predictor, const Catalogue &catalogue, const Catalogue &lines)
        : rules(recsys_query_create, predictor)
    {
        for (const char *genre : {"Animation", "Children", "Documentary", "Fantasy"}) {
            const Filter &shelf = shelves.try_emplace(genre, recsys_filter_for_items, predictor).first->second;
            check(recsys_filter_allow_value(shelf, catalogue, "genres", genre));
        }
        check(recsys_filter_unite(shelves.at("Children"), shelves.at("Animation")));
        const int32_t promoted = recsys_predictor_item_index(predictor, "5618");
        const float boost = 3;
        check(recsys_query_set_boosts(rules, 1, &promoted, &boost));
        check(recsys_query_cap_by(rules, lines, "genres", 1));
    }
};

// One thread's. It keeps its shop alive until it takes up a newer one.
struct Worker {
    const std::shared_ptr<Shop> shop;
    const Query query{recsys_query_create, recsys_query_predictor(shop->rules)};
};

struct Request {
    const char *customer;             // an id that is unknown stands for a guest
    std::vector<const char *> clicks; // oldest first
    const char *shelf;
};

static std::shared_ptr<Shop> current;

static std::string title(const Catalogue &catalogue, const recsys_predictor *predictor, int32_t item)
{
    const char *id = recsys_predictor_item_id(predictor, item),
               *text = recsys_catalogue_value(catalogue, id, "title", 0);
    return text ? text : id;
}

static void answer(const Request &request, const Catalogue &catalogue)
{
    thread_local std::unique_ptr<Worker> worker;
    if (const auto shop = std::atomic_load(&current); !worker || worker->shop != shop)
        worker.reset(new Worker{shop});
    const recsys_predictor *predictor = recsys_query_predictor(worker->query);

    std::vector<int32_t> clicks(request.clicks.size());
    const int32_t user = recsys_predictor_user_index(predictor, request.customer), n_clicks = clicks.size();
    check(recsys_predictor_item_indices(predictor, n_clicks, request.clicks.data(), clicks.data()));
    check(recsys_query_set_history(worker->query, user, n_clicks, clicks.data(), nullptr, nullptr));
    int32_t items[3], count = 0, reason = 0, n_reasons = 0;
    check(recsys_query_recommend(worker->query, 3, worker->shop->shelves.at(request.shelf), items, nullptr, &count));

    std::cout << '\n' << request.shelf << " for customer " << request.customer << '\n';
    for (int32_t k = 0; k < count; k++) {
        float contribution = 0, remainder = 0;
        check(recsys_query_explain(worker->query, items[k], 1, &reason, &contribution, &n_reasons, &remainder));
        std::cout << "  " << title(catalogue, predictor, items[k])
                  << (n_reasons > 0 ? ": because of " + title(catalogue, predictor, reason) : ": popular now") << '\n';
    }
}

// Under these options, two items that c customers share have the similarity c / (c + 1).
static void show_bought_together(const Urm &sales, const Catalogue &catalogue, const char *id, double least_support)
{
    const Options counting =
        options("model=knn similarity=tversky tversky_alpha=0 tversky_beta=0 shrinkage=1 top_k=20 values=binary");
    const Predictor pairs(recsys_predictor_from_model, Model(recsys_fit, sales, counting), nullptr, nullptr);
    int32_t item = recsys_predictor_item_index(pairs, id), items[3], count = 0;
    float scores[3];
    check(recsys_similar_items(pairs, item, 3, nullptr, items, scores, &count));
    std::cout << "\nBought together with " << title(catalogue, pairs, item) << '\n';
    for (int32_t k = 0; k < count; k++)
        if (const double support = std::round(scores[k] / (1 - scores[k])); support >= least_support)
            std::cout << "  " << title(catalogue, pairs, items[k]) << ": " << support << " customers\n";
}

int main(int argc, char **argv)
try {
    if (argc != 3)
        throw std::runtime_error("usage: shop ML-LATEST-SMALL-FOLDER OUTPUT-FOLDER");
    const std::string data = argv[1], folder = argv[2];
    std::filesystem::create_directories(folder);
    std::cout.precision(3);
    const Urm sales(recsys_urm_binarize, Urm(recsys_urm_read, (data + "/ratings.csv").c_str(), nullptr), 0.0F);
    const Catalogue catalogue(recsys_catalogue_read, (data + "/movies.csv").c_str(), nullptr);
    // MovieLens has no brands, so each whole combination of genres stands in for one.
    const Catalogue lines(recsys_catalogue_read, (data + "/movies.csv").c_str(), options("categories=genres"));

    Urm earlier, latest;
    check(recsys_urm_split(sales, options("method=last_k k=10"), &earlier.pointer, &latest.pointer));
    ship(earlier, catalogue, folder);
    if (!beats_popularity(open_shipped(folder, "trend=0"), earlier, latest)) // they were bought at all sorts of times
        throw std::runtime_error("the model does not clearly beat popularity");

    const auto swap_in = [&] {
        std::atomic_store(&current, std::make_shared<Shop>(open_shipped(folder, "mmap=true"), catalogue, lines));
    };
    swap_in();
    answer({"7", {"4993"}, "Fantasy"}, catalogue);
    ship(sales, catalogue, folder); // the next night
    swap_in();
    answer({"guest", {"1"}, "Children"}, catalogue);
    answer({"guest", {"a new product"}, "Documentary"}, catalogue);
    show_bought_together(sales, catalogue, "1", 50);
} catch (const std::exception &error) {
    std::cerr << "shop: " << error.what() << '\n';
    return 1;
}
